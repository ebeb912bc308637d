import type { Command } from 'commander';
import { Role, TokenRequest } from '#client';
import { parseAs } from '#hacp';
import { clientCommand, collect, connect, type ConnectOptions } from '../connect.js';
import { print, table, warn } from '../output.js';

interface CreateOptions extends ConnectOptions {
  role: string[];
  party?: string[];
  expiresAt?: string;
}

export function tokens(program: Command): void {
  const group = program.command('tokens').description('create, list or delete access tokens');

  clientCommand(group, 'create <name>')
    .description('create a token and print it, this once')
    .requiredOption('--role <role>', `${Role.options.join(', ')} (repeatable, or with commas)`, collect)
    .option(
      '--party <identity>',
      "let it read only this party's records (repeatable). An agent has exactly one, and a registrar or a revoker reaches the ids under its own",
      collect,
    )
    .option('--expires-at <time>', 'when it stops working')
    .action(async (name: string, options: CreateOptions) => {
      const roles = options.role.flatMap((role) => role.split(','));
      const request = parseAs(
        TokenRequest,
        { name, roles, parties: options.party, expiresAt: options.expiresAt },
        'WRONG_CALL',
      );
      const issued = await (await connect(options)).createToken(request);
      if (!options.json) warn(`Created ${issued.id}. The token is not shown again.`);
      print(options, issued, issued.token);
    });

  clientCommand(group, 'list')
    .description('list the tokens')
    .action(async (options: ConnectOptions) => {
      const items = await (await connect(options)).tokens();
      const rows = items.map((token) => [
        token.id,
        token.name,
        token.roles.join(),
        token.parties?.join(' ') ?? 'all',
        token.expiresAt ?? 'never',
      ]);
      print(options, { items }, ...table([['ID', 'NAME', 'ROLES', 'PARTIES', 'EXPIRES'], ...rows]));
    });

  clientCommand(group, 'delete <id>')
    .description('delete a token')
    .action(async (id: string, options: ConnectOptions) => {
      await (await connect(options)).deleteToken(id);
      print(options, { id, deleted: true }, `Deleted ${id}`);
    });
}

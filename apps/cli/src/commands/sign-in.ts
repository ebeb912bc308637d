import type { Command } from 'commander';
import { PseudonymRequest, SignInBlockRequest } from '#api';
import { isObject, parseAs } from '#hacp';
import { counted } from '#plural';
import { clientCommand, connect, type ConnectOptions } from '../connect.js';
import { readJsonFile } from '../input.js';
import { JSON_OPTION, print, table, warn, wrongCall, type OutputOptions } from '../output.js';

export function signIn(program: Command): void {
  const group = program
    .command('sign-in')
    .description("check a mapping, find a person's pseudonym, or block a sign-in");

  group
    .command('check <mapping>')
    .description('check a file that maps claims to roles and parties')
    .option('--claims <file>', "a token's claims as JSON, to see what they are granted")
    .option(...JSON_OPTION)
    .action(check);

  clientCommand(group, 'pseudonym <subject>')
    .description("print what the log has as the submitter for a token's claim sub")
    .option('--issuer <url>', 'for an issuer that the ledger used earlier')
    .action(async (subject: string, options: ConnectOptions & { issuer?: string }) => {
      const request = parseAs(PseudonymRequest, { subject, issuer: options.issuer }, 'WRONG_CALL');
      const pseudonym = await (await connect(options)).signIn.pseudonym(request);
      print(options, { pseudonym }, pseudonym);
    });

  clientCommand(group, 'block')
    .description("refuse a person's tokens from the provider, new ones too")
    .option('--subject <sub>', "the claim sub of the person's tokens")
    .option('--identity <id>', 'the identity that the mapping gives the person')
    .action(async (options: ConnectOptions & { subject?: string; identity?: string }) => {
      const { subject, identity } = options;
      if ((subject === undefined) === (identity === undefined))
        throw wrongCall('give either --subject or --identity');
      const request = parseAs(
        SignInBlockRequest,
        subject === undefined ? { identity } : { subject },
        'WRONG_CALL',
      );
      const block = await (await connect(options)).signIn.block(request);
      if (block.covers === 'party')
        warn(
          'hacp-ledger: warning: the mapping names no identity, so this blocks only those who have it as their one party. Use --subject too',
        );
      print(options, block, `Blocked (${block.id})`);
    });

  clientCommand(group, 'blocks')
    .description('list the blocks')
    .action(async (options: ConnectOptions) => {
      const items = await (await connect(options)).signIn.blocks();
      const rows = items.map(({ id, identity = '', createdAt, createdBy }) => [
        id,
        identity,
        createdAt,
        createdBy,
      ]);
      print(options, { items }, ...table([['ID', 'IDENTITY', 'SINCE', 'BY'], ...rows]));
    });

  clientCommand(group, 'unblock <id>')
    .description('lift a block, by the id that "sign-in blocks" lists')
    .action(async (id: string, options: ConnectOptions) => {
      await (await connect(options)).signIn.unblock(id);
      print(options, { id, lifted: true }, `Lifted ${id}`);
    });
}

async function check(file: string, options: OutputOptions & { claims?: string }): Promise<void> {
  const claims = options.claims === undefined ? undefined : await readJsonFile(options.claims);
  if (claims !== undefined && !isObject(claims)) throw wrongCall(`${options.claims}: expected a JSON object`);
  const { checkMapping } = await import('#ledger');
  const { granted, ...mapping } = await checkMapping(file, claims);
  if (!granted)
    return print(options, mapping, `The mapping is valid, and has ${counted(mapping.rules.length, 'rule')}.`);
  const { rule, roles, parties = ['all'], identity } = granted;
  print(
    options,
    granted,
    `Rule ${rule} grants ${roles.join(', ')} for ${parties.join(' ')}${identity ? `, as ${identity}` : ''}`,
  );
}

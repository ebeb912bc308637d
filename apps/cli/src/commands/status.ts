import type { Command } from 'commander';
import type { StatusStatement } from '#evidence';
import { clientCommand, connect, type ConnectOptions } from '../connect.js';
import { EXIT, print, table } from '../output.js';

export function status(program: Command): void {
  clientCommand(program, 'status')
    .summary('ask whether chains are revoked')
    .description(
      'Ask whether chains are revoked, and check the signed answers. It exits 0 if all are NOT_REVOKED, and 3 if any is REVOKED or UNKNOWN.',
    )
    .argument('<id...>', 'Mandates or Decisions')
    .option('--at <time>', 'ask about a moment in history')
    .action(async (ids: string[], options: ConnectOptions & { at?: string }) => {
      const items = await (await connect(options)).statuses(ids, { at: options.at });
      print(
        options,
        ids.length === 1 ? items[0] : { items },
        ...table(items.map((item) => [item.status, item.objectRef, explain(item)])),
      );
      if (items.some((item) => item.status !== 'NOT_REVOKED')) process.exitCode = EXIT.notClear;
    });
}

function explain({ status, revocation, supersededBy }: StatusStatement): string {
  const notes = [
    status === 'UNKNOWN' && 'its chain is not wholly recorded',
    revocation &&
      `${revocation.cause} ${status === 'REVOKED' ? 'since' : 'due at'} ${revocation.effectiveAt} (entry ${revocation.index})`,
    supersededBy && `superseded by ${supersededBy.join(', ')}`,
  ];
  return notes.filter(Boolean).join('; ');
}

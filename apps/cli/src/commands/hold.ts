import type { Command } from 'commander';
import { everyItem, HoldRelease, HoldRequest, type Hold, type PlacedHold } from '#client';
import { parseAs } from '#hacp';
import { clientCommand, connect, type ConnectOptions } from '../connect.js';
import { print, table, warn } from '../output.js';

const WARNINGS: Partial<Record<PlacedHold['covers'], string>> = {
  nothing: 'the log has nothing under this hold yet. It covers what comes later; check the id',
  erased: 'that Decision is erased already. The hold covers only what is left of its chain',
};

export function hold(program: Command): void {
  const group = program
    .command('hold')
    .description('place, list or release legal holds, which prevent erasure');

  clientCommand(group, 'add')
    .description('keep a Decision, or all Decisions of a principal or an organization, from being erased')
    .option('--decision <id>', 'one Decision, logged or yet to be')
    .option('--principal <identity>', 'every Decision, past or future, with this principal or organization')
    .requiredOption('--reason <text>', 'why, such as a case number')
    .action(async (options: ConnectOptions & HoldRequest) => {
      const { decision, principal, reason } = options;
      const request = parseAs(HoldRequest, { decision, principal, reason }, 'WRONG_CALL');
      const placed = await (await connect(options)).erasures.hold(request);
      const warning = WARNINGS[placed.covers];
      if (warning) warn(`hacp-ledger: warning: ${warning}`);
      print(options, placed, `Placed ${placed.id} on ${targetOf(placed)}`);
    });

  clientCommand(group, 'list')
    .description('list the holds in force')
    .option('--released', 'list released holds too')
    .action(async (options: ConnectOptions & { released?: boolean }) => {
      const { erasures } = await connect(options);
      const items: Hold[] = [];
      for await (const each of everyItem((page) => erasures.holds({ ...page, released: options.released })))
        items.push(each);
      const rows = items.flatMap(({ placed, released, ...each }) => [
        [each.id, targetOf(each), 'placed', placed.at, placed.by, placed.reason],
        ...(released ? [['', '', 'released', released.at, released.by, released.reason]] : []),
      ]);
      print(options, { items }, ...table([['ID', 'ON', 'EVENT', 'TIME', 'BY', 'REASON'], ...rows]));
    });

  clientCommand(group, 'release <id>')
    .description('end a hold. Retention may then erase what it covered')
    .requiredOption('--reason <text>', 'why')
    .action(async (id: string, options: ConnectOptions & HoldRelease) => {
      const release = parseAs(HoldRelease, { reason: options.reason }, 'WRONG_CALL');
      const released = await (await connect(options)).erasures.release(id, release);
      print(options, released, `Released ${released.id} on ${targetOf(released)}`);
    });
}

const targetOf = ({ decision, principal }: Pick<Hold, 'decision' | 'principal'>): string =>
  decision === undefined ? `principal ${principal}` : `Decision ${decision}`;

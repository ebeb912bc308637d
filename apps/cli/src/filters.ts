import type { Command } from 'commander';
import type { z } from 'zod';
import type { RecordQuery } from '#evidence';
import { warn, wrongCall } from './output.js';

const FLAGS: Record<keyof RecordQuery, [flags: string, description: string]> = {
  principal: ['--principal <identity>', "what was done in a person's or an organization's name"],
  agent: ['--agent <identity>', "an agent's Mandates and envelopes, and all that answers those"],
  receiver: [
    '--receiver <identity>',
    'the Receipts, reservations and outcomes that it signed, and their envelopes',
  ],
  action: ['--action <type>', 'envelopes of that action type, and all that answers them'],
  actionDigest: ['--action-digest <digest>', 'one envelope, and all that answers it'],
  decision: ['--decision <id>', 'a Decision and everything under it'],
  mandate: ['--mandate <id>', 'a Mandate and the records that name it'],
  under: ['--under <id>', 'like --mandate, with every Mandate delegated from it'],
  party: ['--party <identity>', 'records that a party signed, or that name it'],
  id: ['--id <id>', 'one record'],
  kind: [
    '--kind <kind>',
    'decision, mandate, action-envelope, receipt, revocation, reservation, outcome, review, …',
  ],
  verdict: ['--verdict <verdict>', 'ALLOW, DENY or REVIEW'],
  from: ['--from <time>', 'from this time on; a date means its midnight, UTC'],
  to: ['--to <time>', 'before this time'],
  clock: [
    '--clock <clock>',
    "which time --from and --to compare: recorded (the ledger's, the default) or claimed (the record's own)",
  ],
};

/** Gives a command a flag for each filter that a route's query has. */
export function withFilters(command: Command, query: z.ZodObject): Command {
  for (const [name, flag] of Object.entries(FLAGS)) if (name in query.shape) command.option(...flag);
  return command;
}

export const flagOf = (name: string): string => `--${name.replace(/[A-Z]/g, '-$&').toLowerCase()}`;

/** Turns options into a route's query, or refuses them by the name of the flag at fault. */
export function queryFrom<T extends Pick<RecordQuery, 'from' | 'to'>>(
  schema: z.ZodType<T>,
  options: object,
): T {
  const { data: query, error } = schema.safeParse(options);
  if (error)
    throw wrongCall(
      error.issues.map(({ path, message }) => `${flagOf(String(path[0]))}: ${message}`).join('; '),
    );
  if (isEmptyPeriod(query))
    warn(
      'hacp-ledger: warning: nothing is selected, since --to is not after --from. For one day, give the next as --to',
    );
  return query;
}

export const isEmptyPeriod = ({ from = '', to = '' }: Pick<RecordQuery, 'from' | 'to'>): boolean =>
  Date.parse(from) >= Date.parse(to);

import type { LedgerClient } from '#client';
import { describeScope, verifyBundle, type RecordQuery } from '#evidence';
import { quote } from '#hacp';
import { flagOf, isEmptyPeriod } from './filters.js';
import { warn } from './output.js';

/** The filters that give a name, each with the role in which a record must name it. */
const ROLES = {
  principal: ' as a principal',
  agent: ' as an agent',
  receiver: ' as a receiver',
  party: '',
  action: ' as an action type',
  actionDigest: '',
  decision: ' as a Decision',
  mandate: ' as a Mandate',
  under: ' as a Mandate',
  id: ' as its id',
} satisfies Partial<Record<keyof RecordQuery, string>>;

const IDENTITIES = ['principal', 'agent', 'receiver'] as const;

/**
 * If a query selects no record, warns of why, and gives true. The ledger answers a mistyped identity with an empty page,
 * which must not be taken for a person who did nothing.
 */
export async function warnIfNoRecord(ledger: LedgerClient, query: RecordQuery): Promise<boolean> {
  // An empty period was warned of when the flags were read.
  if (isEmptyPeriod(query)) return true;
  const why = await whyNoRecord(ledger, query);
  if (why) warn(`hacp-ledger: warning: nothing is selected: ${why}`);
  return why !== undefined;
}

async function whyNoRecord(ledger: LedgerClient, query: RecordQuery): Promise<string | undefined> {
  if (await hasMatch(ledger, query)) return undefined;
  if (query.kind === 'coop') return 'a search finds no Co-Op entries: use coop export';
  const erased = await erasedOf(ledger, query);
  if (erased) return `records that it may select are erased: ${erased}`;

  for (const [filter, role] of Object.entries(ROLES)) {
    const name = query[filter as keyof typeof ROLES];
    if (name === undefined || (await hasMatch(ledger, { [filter]: name }))) continue;
    const unknown = `no record which this token may read names ${quote(name)}${role}`;
    for (const other of IDENTITIES)
      if (await hasMatch(ledger, { [other]: name })) return `${unknown}. Some match ${flagOf(other)}`;
    return unknown;
  }
  const { from, to, clock, ...atAnyTime } = query;
  return (from ?? to) !== undefined && (await hasMatch(ledger, atAnyTime))
    ? 'records match at other times, and none in that period'
    : 'no record which this token may read matches all of those filters';
}

/** Only a bundle tells whether matches are erased. The warning is a courtesy, so a failed export must not fail the command. */
async function erasedOf(ledger: LedgerClient, query: RecordQuery): Promise<string | undefined> {
  const report = await verifyBundle(ledger.bundle(query), ledger.trust).catch(() => undefined);
  return report?.authentic ? describeScope(report.summary).erased : undefined;
}

/** `agent` also selects the Mandates that an identity issued, so a person's id matches a few records and none of their actions. */
export async function warnIfPersonAsAgent(ledger: LedgerClient, { agent }: RecordQuery): Promise<void> {
  if (agent === undefined) return;
  if (
    (await hasMatch(ledger, { principal: agent })) &&
    !(await hasMatch(ledger, { agent, kind: 'action-envelope' }))
  )
    warn(
      `hacp-ledger: warning: ${quote(agent)} has signed no action. For what was done in its name, use --principal`,
    );
}

const hasMatch = async (ledger: LedgerClient, query: RecordQuery): Promise<boolean> =>
  (await ledger.search({ ...query, limit: 1 })).items.length > 0;

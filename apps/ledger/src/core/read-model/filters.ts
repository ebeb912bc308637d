import { sql } from 'kysely';
import type { RecordQuery } from '#evidence';
import type { LookupKey } from '#storage';
import {
  entriesOf,
  envelopesAmong,
  idsOfLinks,
  inPeriod,
  keys,
  named,
  naming,
  referringTo,
  underDecisions,
  union,
  withDescendants,
  withTerm,
  type Sql,
  type Subquery,
} from './subqueries.js';

/** One thing that an entry must satisfy. Features make filters with the functions below, and never look inside. */
export interface Filter {
  /** A test of the entry's row. */
  condition?: Sql;
  /** The indexes that satisfy it. Beside a `condition` that says the same, it is used only if no other filter has a set. */
  among?: Subquery;
  /** Finds the first index that may satisfy it, if `among` does not. */
  skipTo?: Subquery;
}

const anyOf = (...sets: Subquery[]): Filter => ({ among: union(...sets) });

const equals = (field: 'kind' | 'verdict', value: string): Filter => ({
  condition: sql`${sql.ref(field)} = ${value}`,
  among: withTerm(field, keys([Buffer.from(value)])),
});

function between({ from, to, clock = 'recorded' }: RecordQuery): Filter {
  const [start, end] = [
    from ? Date.parse(from) : Number.MIN_SAFE_INTEGER,
    to ? Date.parse(to) : Number.MAX_SAFE_INTEGER,
  ];
  const time = sql.ref(`${clock}_at`);
  return { condition: sql`${time} >= ${start} and ${time} < ${end}`, skipTo: inPeriod(clock, start, end) };
}

/** The rule `selects`, as SQL. */
export function filtersOf(query: RecordQuery): Filter[] {
  const byName: Record<Exclude<keyof RecordQuery, 'clock' | 'from' | 'to'>, (value: string) => Filter> = {
    id: (id) => anyOf(withTerm('id', named(id))),
    verdict: (verdict) => equals('verdict', verdict),
    kind: (kind) => equals('kind', kind),
    decision: (id) => anyOf(referringTo(underDecisions(named(id)))),
    mandate: (id) => anyOf(referringTo(named(id))),
    under: (id) => anyOf(referringTo(withDescendants(named(id)))),
    principal: (party) => anyOf(withTerm('owner', named(party)), withTerm('envelopeOwner', named(party))),
    agent: (party) => anyOf(withTerm('agent', named(party)), withTerm('envelopeAgent', named(party))),
    receiver: (party) => anyOf(withTerm('receiver', named(party))),
    action: (type) => anyOf(withTerm('actionType', named(type))),
    actionDigest: (digest) =>
      anyOf(envelopesAmong(withTerm('digest', named(digest))), withTerm('action', named(digest))),
    party: (party) =>
      anyOf(withTerm('signer', named(party)), naming(party, ['organization', 'subject', 'audience'])),
  };
  const filters = Object.entries(byName).flatMap(([name, filter]) => {
    const value = query[name as keyof RecordQuery];
    return value === undefined ? [] : [filter(value)];
  });
  return (query.from ?? query.to) ? [...filters, between(query)] : filters;
}

/** Co-Op entries are encrypted, and have routes of their own. */
export const inClear: Filter = { condition: sql`kind <> 'coop'` };

/** Every entry that these parties may see, and perhaps some more. */
export const possiblyVisibleTo = (parties: readonly string[], audiences: readonly string[]): Filter =>
  anyOf(
    ...(['signer', 'owner', 'envelopeOwner', 'envelopeAgent', 'subject'] as const).map((field) =>
      withTerm(field, named(...parties)),
    ),
    withTerm('audience', named(...audiences)),
  );

/** The Decisions and Mandates at or below an object, or below those of which a party is principal, issuer or subject. */
export function below({ id = '', party }: { id?: string; party?: string }): Filter {
  const roots =
    party === undefined
      ? named(id)
      : idsOfLinks(union(naming(party, ['principal', 'subject']), withTerm('issuer', named(party))));
  return anyOf(entriesOf(withDescendants(underDecisions(roots))));
}

/** The entries that are, or name, one of these Decisions or a Mandate that names it. */
export const namingAny = (decisions: readonly string[]): Filter =>
  anyOf(referringTo(underDecisions(named(...decisions))));

/** The reservations, or the ALLOWs, whose chain holds one of these Decisions and Mandates. */
export const actionsUnder = (ids: readonly string[], what: 'reservations' | 'allows'): Filter[] => [
  anyOf(referringTo(withDescendants(underDecisions(named(...ids))))),
  { condition: what === 'allows' ? sql`verdict = 'ALLOW'` : sql`kind = 'reservation'` },
];

/** The ALLOWs under these Decisions that came before an index or, by their own clock, no later than a time. */
export const earlierAllows = (decisions: readonly LookupKey[], index: number, time: number): Filter[] => [
  anyOf(referringTo(underDecisions(keys(decisions)))),
  { condition: sql`verdict = 'ALLOW' and (+idx < ${index} or claimed_at <= ${time})` },
];

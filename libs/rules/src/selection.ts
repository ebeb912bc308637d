import { digestOf, MAX_CHAIN_LENGTH, type ActionEnvelope } from '#hacp';
import { owners } from './authority.js';
import { decisionIdOf, linksOf, walkChain, type Link } from './chain.js';
import { chainRefOf, claimedTimeOf, idOf, isExtension, type Content, type Entry } from './entry.js';
import { definitionOf } from './kinds/registry.js';

/** The filters that follow references from one record to another. */
export interface ChainFilters {
  decision?: string;
  mandate?: string;
  under?: string;
}

/** The filters that ask who did what. */
export const ACTOR_FILTERS = ['principal', 'agent', 'receiver', 'action', 'actionDigest'] as const;
export type ActorFilter = (typeof ACTOR_FILTERS)[number];
export type ActorFilters = Partial<Record<ActorFilter, string>>;

export interface Filters extends ChainFilters, ActorFilters {
  id?: string;
  kind?: string;
  party?: string;
  verdict?: string;
  from?: string;
  to?: string;
  clock?: 'recorded' | 'claimed';
}

/** As much of an entry as the filters look at. */
export interface Selectable {
  id: string;
  kind: string;
  verdict?: string;
  /** The Decision or Mandate that it is or names and, for a Receipt or an extension record, the one that its envelope names. */
  refs: string[];
  parties: string[];
  recorded: number;
  claimed: number;
  /** For an entry of an action. `agent` and `type` are the envelope's. `receivers` signed the entry, or answered the envelope. */
  action?: { digest?: string; agent?: string; type?: string; receivers: readonly string[] };
}

/** The other records of an action, as far as they are at hand. */
export interface ActionContext {
  /** For a Receipt or an extension record: the envelope that it is about. */
  envelope?: ActionEnvelope;
  /** For an envelope: its `digestOf`, to save the work, and the `receiversOf` its action's other entries. */
  digest?: string;
  receivers?: readonly string[];
}

export type FindLink = (id: string) => Link | undefined;

export const selectableOf = (entry: Entry, context: ActionContext = {}): Selectable => ({
  id: idOf(entry),
  kind: entry.kind,
  verdict: entry.kind === 'receipt' ? entry.record.verdict : undefined,
  refs: [chainRefOf(entry), context.envelope?.mandateRef].filter((ref) => ref !== undefined),
  parties: [partyOf(entry), ...namedParties(entry)].filter((party) => party !== undefined),
  recorded: Date.parse(entry.recordedAt),
  claimed: Date.parse(claimedTimeOf(entry)),
  action: actionOf(entry, context),
});

/** The kinds of entry that a receiver signs. */
export const RECEIVER_KINDS = ['receipt', 'reservation', 'outcome'] as const;

/** The receiver that signed an entry, as a list of one or none. */
export const receiversOf = (content: Content): string[] =>
  RECEIVER_KINDS.some((kind) => kind === content.kind) ? listOf(partyOf(content)) : [];

function actionOf(entry: Entry, context: ActionContext): Selectable['action'] {
  if (entry.kind === 'receipt' || isExtension(entry)) {
    const { agent, action } = context.envelope ?? {};
    return { digest: entry.record.actionDigest, agent, type: action?.type, receivers: receiversOf(entry) };
  }
  const { kind, record } = entry;
  if (kind !== 'action-envelope') return undefined;
  const { digest = digestOf(record), receivers = [] } = context;
  return { digest, agent: record.agent, type: record.action.type, receivers };
}

type Attributable = Pick<Selectable, 'kind' | 'refs' | 'action'>;

const listOf = (value?: string): string[] => (value === undefined ? [] : [value]);

/** For each filter that asks who did what, the values with which it selects an entry. */
export const ACTOR_VALUES: Record<ActorFilter, (entry: Attributable, find: FindLink) => readonly string[]> = {
  principal: ({ refs }, find) =>
    refs.flatMap((ref) => {
      const link = find(ref);
      const decision = link && find(decisionIdOf(link));
      return decision?.kind === 'decision' ? owners(decision) : [];
    }),
  agent({ kind, refs: [ref = ''], action }, find) {
    const link = kind === 'mandate' || kind === 'revocation' ? find(ref) : undefined;
    return link?.kind === 'mandate' ? [link.issuer, link.subject] : listOf(action?.agent);
  },
  receiver: ({ action }) => action?.receivers ?? [],
  action: ({ action }) => listOf(action?.type),
  actionDigest: ({ action }) => listOf(action?.digest),
};

/** The part of `selects` that asks who did what. */
export const involves = (filters: ActorFilters, entry: Attributable, find: FindLink): boolean =>
  ACTOR_FILTERS.every((name) => {
    const value = filters[name];
    return value === undefined || ACTOR_VALUES[name](entry, find).includes(value);
  });

/** Whether an entry matches every filter that is given, going by the Decisions and Mandates that `find` knows. */
export function selects(filters: Filters, entry: Selectable, find: FindLink): boolean {
  const { id = entry.id, kind = entry.kind, verdict = entry.verdict, party } = filters;
  return (
    id === entry.id &&
    kind === entry.kind &&
    verdict === entry.verdict &&
    (party === undefined || entry.parties.includes(party)) &&
    isInPeriod(filters, entry) &&
    leadsTo(filters, entry.refs, find) &&
    involves(filters, entry, find)
  );
}

/** The part of `selects` that compares times. */
export function isInPeriod(
  { from, to, clock = 'recorded' }: Pick<Filters, 'from' | 'to' | 'clock'>,
  times: Pick<Selectable, 'recorded' | 'claimed'>,
): boolean {
  return (
    (from === undefined || times[clock] >= Date.parse(from)) &&
    (to === undefined || times[clock] < Date.parse(to))
  );
}

/** The part of `selects` that follows references. It follows none through a record that `find` does not give. */
export function leadsTo(
  { decision, mandate, under }: ChainFilters,
  refs: readonly string[],
  find: FindLink,
): boolean {
  const isUnderDecision = (ref: string) => {
    const link = find(ref);
    return ref === decision || (link !== undefined && decisionIdOf(link) === decision);
  };
  const isUnderMandate = (start: string) => {
    for (
      let ref: string | undefined = start, depth = 0;
      ref !== undefined && depth <= MAX_CHAIN_LENGTH;
      depth++
    ) {
      if (ref === under) return true;
      const link = find(ref);
      ref = link?.kind === 'mandate' ? link.parentRef : undefined;
    }
    return false;
  };
  return (
    (decision === undefined || refs.some(isUnderDecision)) &&
    (mandate === undefined || refs.includes(mandate)) &&
    (under === undefined || refs.some(isUnderMandate))
  );
}

/** Whether the chain of any of `refs` holds one of these Decisions and Mandates. */
export const isUnderAny = (ids: ReadonlySet<string>, refs: readonly string[], find: FindLink): boolean =>
  ids.size > 0 && refs.some((ref) => linksOf(walkChain(ref, find)).some(({ id }) => ids.has(id)));

/** Who signed a record or, for the operator's, whom it is about. */
export const partyOf = (content: Content): string | undefined =>
  definitionOf(content).party?.(content.record);

/** A principal is left out, since it is the record's signer. */
function namedParties(content: Content): (string | undefined)[] {
  const { mentions = [] } = definitionOf(content).indexed(content.record);
  return mentions.filter(([role]) => role !== 'principal').map(([, party]) => party);
}

import { MAX_CHAIN_LENGTH } from '#hacp';
import { decisionIdOf, type Link } from './chain.js';
import { chainRefOf, claimedTimeOf, idOf, type Content, type Entry } from './entry.js';
import { definitionOf } from './kinds/registry.js';

/** The filters that follow references from one record to another. */
export interface ChainFilters {
  decision?: string;
  mandate?: string;
  under?: string;
}

export interface Filters extends ChainFilters {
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
  /** The Decision or Mandate that it is or names and, for a Receipt, the one that its envelope names. */
  refs: string[];
  parties: string[];
  recorded: number;
  claimed: number;
}

export type FindLink = (id: string) => Link | undefined;

/** `envelopeRef` is the `mandateRef` of a Receipt's envelope, if that is at hand. */
export const selectableOf = (entry: Entry, envelopeRef?: string): Selectable => ({
  id: idOf(entry),
  kind: entry.kind,
  verdict: entry.kind === 'receipt' ? entry.record.verdict : undefined,
  refs: [chainRefOf(entry), envelopeRef].filter((ref) => ref !== undefined),
  parties: [partyOf(entry), ...namedParties(entry)].filter((party) => party !== undefined),
  recorded: Date.parse(entry.recordedAt),
  claimed: Date.parse(claimedTimeOf(entry)),
});

/** Whether an entry matches every filter that is given, going by the Decisions and Mandates that `find` knows. */
export function selects(filters: Filters, entry: Selectable, find: FindLink): boolean {
  const { id = entry.id, kind = entry.kind, verdict = entry.verdict, party, from, to } = filters;
  const time = entry[filters.clock ?? 'recorded'];
  return (
    id === entry.id &&
    kind === entry.kind &&
    verdict === entry.verdict &&
    (party === undefined || entry.parties.includes(party)) &&
    (from === undefined || time >= Date.parse(from)) &&
    (to === undefined || time < Date.parse(to)) &&
    leadsTo(filters, entry.refs, find)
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

/** Who signed a record or, for the operator's, whom it is about. */
export const partyOf = (content: Content): string | undefined =>
  definitionOf(content).party?.(content.record);

/** A principal is left out, since it is the record's signer. */
function namedParties(content: Content): (string | undefined)[] {
  const { mentions = [] } = definitionOf(content).indexed(content.record);
  return mentions.filter(([role]) => role !== 'principal').map(([, party]) => party);
}

import { isValidlyDelegated } from '#hacp';
import type { LinkEntry } from './audit/record.js';
import { isWhole, linksOf, walkChain } from './chain.js';
import { isExtension, type Entry } from './entry.js';
import type { KeyRecord } from './keys.js';
import { ACTOR_VALUES, partyOf, selectableOf, type ActionContext } from './selection.js';

/** For a Receipt or an extension record, `context` gives its envelope if the log holds it, whoever may see that envelope. */
export type MaySee = (entry: Entry, context?: ActionContext) => boolean;

/**
 * What a reader that is limited to some parties may see of a log with these Decisions, Mandates and keys: what they
 * signed, the extension records about their envelopes, everything under a Decision whose principal or organization they
 * are, and the chain above a validly delegated Mandate that names them. The ledger answers the same question from its indexes.
 */
export function viewOfParties(
  parties: readonly string[],
  links: ReadonlyMap<string, LinkEntry>,
  keys: readonly KeyRecord[],
): MaySee {
  const find = (id: string) => links.get(id);
  const isParty = (name?: string) => name !== undefined && parties.includes(name);
  const audiences = new Set([
    ...parties,
    ...keys.flatMap((key) => (isParty(key.controller) && key.audiences) || []),
  ]);
  const namesThem = ({ entry: { kind, record } }: LinkEntry) =>
    kind === 'mandate' && (isParty(record.subject) || record.audience.some((name) => audiences.has(name)));
  const granted = new Set(
    [...links.values()]
      .filter(namesThem)
      .flatMap(({ id }) => validChainOf(id, find))
      .map(({ entry }) => entry.index),
  );
  return (entry, context) =>
    granted.has(entry.index) ||
    isParty(partyOf(entry)) ||
    (isExtension(entry) && isParty(context?.envelope?.agent)) ||
    ACTOR_VALUES.principal(selectableOf(entry, context), find).some(isParty);
}

/** A Mandate's chain, or nothing if it is not validly delegated. Anyone can sign a Mandate that names themselves. */
function validChainOf(id: string, find: (id: string) => LinkEntry | undefined): LinkEntry[] {
  const chain = walkChain(id, find);
  const [decision, ...others] = chain.decisions.map(({ entry }) => entry);
  const mandates = chain.mandates.flatMap(({ entry }) => (entry.kind === 'mandate' ? entry.record : []));
  const isValid =
    isWhole(chain) &&
    others.length === 0 &&
    decision?.kind === 'decision' &&
    isValidlyDelegated(decision.record, mandates);
  return isValid ? linksOf(chain) : [];
}

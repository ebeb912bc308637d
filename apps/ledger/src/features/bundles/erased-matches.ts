import { closableIn, isErasableKind, mayHaveSelected, type ErasedChain } from '#audit';
import type { RecordQuery } from '#evidence';
import { digestOf } from '#hacp';
import { slices } from '#sql';
import type { Reader } from '../../access/index.js';
import { lookupKey } from '../../core/index.js';
import type { ErasedChainCache } from './erased-chain-cache.js';

/** The Decisions under which a query, by a reader that may be limited to `parties`, may have selected an erased record. */
export async function erasedMatches(
  cache: ErasedChainCache,
  reader: Reader,
  query: RecordQuery,
  parties?: readonly string[],
): Promise<ErasedChain[]> {
  const { snapshot } = reader;
  if (snapshot.erasures.last === 0 || (query.kind && !isErasableKind(query.kind))) return [];
  await cache.extendTo(snapshot);
  const exactly = await exactTest(reader, query, parties);
  const forOthers = parties && (await testForOthers(reader, query, parties));
  const own = parties?.map((party) => digestOf(party)) ?? [];
  const isOwner = ({ owners }: ErasedChain) => own.some((digest) => owners.has(digest));

  const found: ErasedChain[] = [];
  for (const some of slices(cache.chains.all(), 2048)) {
    for (const chain of some)
      if (
        chain.erasures[0] < snapshot.size &&
        overlaps(query, cache.spanOf(chain)) &&
        (forOthers && !isOwner(chain) ? forOthers(chain) : exactly(chain))
      )
        found.push(chain);
    await reader.pause();
  }
  return found;
}

type Test = (chain: ErasedChain) => boolean;

/** The time that a record claimed is gone with its body. */
const overlaps = ({ from, to, clock }: RecordQuery, span: { from: number; to: number }): boolean =>
  clock === 'claimed' || !(span.to < Date.parse(from ?? '') || span.from >= Date.parse(to ?? ''));

async function exactTest(
  { snapshot }: Reader,
  query: RecordQuery,
  parties?: readonly string[],
): Promise<Test> {
  const search = await snapshot.search();
  const having: number[][] = [];
  for (const [field, value] of [['id', query.id] as const, ['digest', query.actionDigest] as const]) {
    if (value === undefined) continue;
    const rows = await search.lookUp(field, [lookupKey(value)], { withErased: true });
    having.push(rows.flatMap(({ idx, erasure }) => (erasure === null ? [] : idx)));
  }
  const mayMatch = mayHaveSelected({ ...query, parties });
  return (chain) =>
    having.every((indexes) => indexes.some((index) => chain.indexes.includes(index))) && mayMatch(chain);
}

/**
 * A receiver or an agent could read only a part of what was under a Decision, so the answer must not depend on what else
 * was there. It goes by the reader's own names, and by whether the query is about something that the reader still sees.
 */
async function testForOthers(reader: Reader, query: RecordQuery, parties: readonly string[]): Promise<Test> {
  const ids = [query.decision, query.mandate, query.under].filter((id) => id !== undefined);
  const links = await reader.onlyVisible([...(await reader.snapshot.facts.links(ids)).values()]);
  const { visible } = await reader.lookUp(
    'digest',
    query.actionDigest ? [lookupKey(query.actionDigest)] : [],
  );
  const chainOf = await reader.snapshot.facts.chains(links.map(({ id }) => id));
  const closed = await reader.snapshot.erasures.ofIds(links.flatMap(({ id }) => closableIn(chainOf(id))));
  if (closed.size === 0 && links.length + visible.length > 0) return () => false;
  const ifOwn = (name?: string) => (name !== undefined && parties.includes(name) ? name : undefined);
  const [principal, agent, receiver, party] = [query.principal, query.agent, query.receiver, query.party].map(
    ifOwn,
  );
  return mayHaveSelected({ principal, agent, receiver, party, parties });
}

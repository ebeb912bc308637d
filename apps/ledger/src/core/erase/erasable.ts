import { quote, Refusal, type Mandate } from '#hacp';
import { cutoffsToKeep, endOfDecision, isRootOf, type ErasableKind, type RootMandate } from '#kinds';
import {
  groupBy,
  Groups,
  inForceFrom,
  isAction,
  isScheduled,
  unique,
  type Cutoff,
  type DecisionLink,
} from '#rules';
import { yieldToRequests } from '#scheduling';
import { slices } from '#sql';
import { isErased } from '../format/erased.js';
import { statusScopeOf } from '../read-model/status-facts.js';
import type { LinksUnder, RowUnder } from '../read-model/under-decisions.js';
import { erasureOutdated } from '../sequence/place-erasure.js';
import type { ConfirmedView, Snapshot } from '../snapshot.js';
import { linksUnder, rowsUnder } from './rows-under.js';
import { Watch } from './watch.js';

/** What is left to erase under one Decision. */
export interface Erasable {
  /** The index of the Decision's entry. */
  decision: number;
  /** In the order in which they go, and none if it is live. Receipts, envelopes, outcomes and reviews may be left out, and then stay. */
  entries: { index: number; kind: ErasableKind }[];
  /** The first erasure that names it, if one does. */
  closedBy?: number;
  /** Since when the ledger has known it to be ended. Absent if it is live, or closed. */
  endedAt?: number;
  /** Why it cannot be erased. */
  refusal?: Refusal;
  /** For `Ledger.erase` alone. */
  basis: Basis;
}

/** What was found out about a Decision, and what must not change before it is erased. */
export interface Basis {
  watch: Watch;
  entries: Erasable['entries'];
  isLive: boolean;
  /** The cutoffs to keep, by the index of each Decision and Mandate that has any. */
  cutoffs: ReadonlyMap<number, number[]>;
}

/** A Decision or Mandate that is to go. */
interface Judged {
  /** How many Mandates its chain has. */
  depth: number;
  cutoffs: Cutoff[];
  decision?: DecisionLink;
  isRoot: boolean;
}

const LINKS_AT_ONCE = 64;

/** What `Ledger.erase` would take of the Decisions at these indexes. It changes no record. Give it a few hundred at most. */
export async function erasableUnder(view: ConfirmedView, decisions: readonly number[]): Promise<Erasable[]> {
  const { snapshot } = view;
  const groups = await linksUnder(snapshot, decisions);
  const linkRows = groups.flatMap((group) => group.links);
  const watch = new Watch(
    snapshot,
    decisions,
    groups.flatMap(({ ids }) => [...ids.keys()]),
  );
  const links = await judgeLinks(snapshot, unique(linkRows.map(({ idx }) => idx)), watch);
  const cutoffs = new Map<number, number[]>();
  for (const [index, link] of links)
    if (link.cutoffs.length > 0)
      cutoffs.set(
        index,
        link.cutoffs.map((cutoff) => cutoff.index),
      );

  const closings = groupBy(await snapshot.erasures.closingsOf(decisions), ({ decision }) => decision);
  const open = decisions.filter((decision) => !closings.has(decision));
  const ends = await endsOf(view, open, linkRows, links);
  for (const decision of closings.keys()) ends.set(decision, undefined);

  if (ends.size > 0) await snapshot.search();
  const rowsOf = groupBy(await rowsUnder(snapshot, groups, new Set(ends.keys())), ({ decision }) => decision);
  await yieldToRequests();
  const erasables = decisions.map((decision): Erasable => {
    const entries = bottomUp(rowsOf.of(decision), links).map(({ idx, kind }) => ({
      index: idx,
      kind: kind as ErasableKind,
    }));
    const isLive = !ends.has(decision);
    return {
      decision,
      entries,
      closedBy: closings.of(decision)[0]?.idx,
      endedAt: ends.get(decision),
      refusal: isLive ? chainLive(links.get(decision)?.decision?.id ?? `entry ${decision}`) : undefined,
      basis: { watch, entries, isLive, cutoffs },
    };
  });
  await view.assertIntact();
  return erasables;
}

const chainLive = (name: string): Refusal =>
  new Refusal(
    'CHAIN_LIVE',
    `${quote(name)} is live: only a Decision that is revoked, or has Mandates that have all ended, can be erased`,
  );

async function judgeLinks(
  { facts, erasures }: Snapshot,
  indexes: number[],
  watch: Watch,
): Promise<Map<number, Judged>> {
  const judged = new Map<number, Judged>();
  for (const some of slices(indexes, LINKS_AT_ONCE)) {
    const links = await facts.linksBy('idx', some);
    const chainOf = await facts.chains(links.map(({ id }) => id));
    const chains = links.map((link) => ({ link, chain: chainOf(link.id) }));
    const scopes = chains.map(({ chain }) => statusScopeOf(chain));
    const { cutoffsAt } = await facts.statusFacts(scopes);
    const cutoffsOf = await erasures.cutoffsOfChains(
      new Map(chains.map(({ link, chain }) => [link.id, chain])),
      cutoffsAt,
    );
    watch.add(
      scopes,
      chains.flatMap(({ chain }) => chain.missing),
    );
    for (const { link, chain } of chains) {
      const [decision] = chain.decisions;
      judged.set(link.index, {
        depth: chain.mandates.length,
        cutoffs: cutoffsToKeep(cutoffsOf(link.id)),
        decision: link.kind === 'decision' ? link : undefined,
        isRoot: decision !== undefined && isRootOf(decision, link),
      });
    }
    await yieldToRequests();
  }
  return judged;
}

/** When each of these Decisions ended. Those that are live are left out. */
async function endsOf(
  view: ConfirmedView,
  decisions: readonly number[],
  rows: LinksUnder['links'],
  links: Map<number, Judged>,
): Promise<Map<number, number | undefined>> {
  const cutoffsAt = (index: number) => links.get(index)?.cutoffs ?? [];
  const wanted = new Set(decisions);
  const roots = new Groups<number, RootMandate>();
  const rootRows = rows.filter(({ idx, decision }) => wanted.has(decision) && links.get(idx)?.isRoot);
  for (const some of slices(rootRows, LINKS_AT_ONCE)) {
    for (const [i, event] of (await view.snapshot.eventsOrErased(some.map(({ idx }) => idx))).entries()) {
      if (isErased(event)) throw erasureOutdated('another erasure');
      const { record, recordedAt, index } = event.entry;
      roots.add(some[i]?.decision ?? 0, {
        notAfter: (record as Mandate).notAfter,
        recordedAt,
        cutoffs: cutoffsAt(index),
      });
    }
    await yieldToRequests();
  }

  // To call a chain ended by a scheduled revocation is to report that in force.
  const due = [...decisions, ...rootRows.map(({ idx }) => idx)]
    .flatMap(cutoffsAt)
    .filter(isScheduled)
    .map(inForceFrom);
  await view.raiseHighWaterMark(
    due.reduce((last, time) => (time <= view.now ? Math.max(last, time) : last), 0),
  );
  const ends = decisions.map(
    (index) => [index, endOfDecision(cutoffsAt(index), roots.of(index), view.now)] as const,
  );
  return new Map(ends.filter(([, endedAt]) => endedAt !== undefined));
}

/**
 * Nothing goes before an entry that is found or judged through it. So wherever an erasure is cut short, what is left
 * is still found under its Decision, and keeps its status. Each action stands together, with its envelope last.
 */
function bottomUp(rows: readonly RowUnder[], links: Map<number, Judged>): RowUnder[] {
  const isEnvelope = ({ idx, envelope }: RowUnder) => Number(idx === envelope);
  const depthOf = ({ idx }: RowUnder) => links.get(idx)?.depth ?? 0;
  return [
    ...rows
      .filter(({ kind }) => isAction(kind))
      .sort(
        (a, b) => (a.envelope ?? 0) - (b.envelope ?? 0) || isEnvelope(a) - isEnvelope(b) || b.idx - a.idx,
      ),
    ...rows.filter(({ kind }) => kind === 'revocation'),
    ...rows.filter(({ idx }) => links.has(idx)).sort((a, b) => depthOf(b) - depthOf(a)),
  ];
}

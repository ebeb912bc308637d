import { equalBytes } from '#bytes';
import { BudgetFacts, type Erasure, type FactName } from '#kinds';
import type { EventStore, ReadModels, Stores } from '#storage';
import { corrupt, readModelsDamaged } from '../format/damage.js';
import {
  decodeEventOrErased,
  indexOfEvent,
  isErased,
  notErased,
  withBody,
  type ErasedEvent,
} from '../format/erased.js';
import { type StoredEvent } from '../format/event.js';
import { loadBudgetFacts } from './budget-rows.js';
import { ErasureIndex, readErased } from './erasure-index.js';
import { Facts } from './facts.js';
import { linkCache, type LinkCache } from './row-types.js';
import { TreeNodes } from './tree-nodes.js';
import { UnderDecisions } from './under-decisions.js';

/** The stores, and the caches of what never changes in them. */
export interface Sources {
  events: EventStore;
  /** For answering questions. Its queries are counted, so that an answer that made none needs no check afterwards. */
  db: ReadModels;
  queries: { count: number };
  /** The same database, for the projections. */
  writable: ReadModels;
  nodes: TreeNodes;
  links: LinkCache;
  /** The index of the last `erasure` entry that the core projection has been seen to hold, or 0. */
  lastErasure: number;
}

export function sourcesOf({ events, readModels }: Pick<Stores, 'events' | 'readModels'>): Sources {
  const queries = { count: 0 };
  const db = readModels.withPlugin({
    transformQuery: ({ node }) => node,
    transformResult({ result }) {
      queries.count++;
      return Promise.resolve(result);
    },
  });
  return {
    events,
    db,
    queries,
    writable: readModels,
    nodes: new TreeNodes(db),
    links: linkCache(),
    lastErasure: 0,
  };
}

/** The cache is replaced and not cleared, since a read that began before the erasure may still add to it. */
export function noteErasure(sources: Sources, index: number): void {
  if (index > sources.lastErasure) [sources.lastErasure, sources.links] = [index, linkCache()];
}

/** The first `size` entries of the log. Only an erasure changes what it answers, and it holds no transaction open. */
export class LogView {
  readonly facts: Facts;
  readonly erasures: ErasureIndex;

  constructor(
    readonly size: number,
    protected readonly sources: Sources,
    lastErasure = sources.lastErasure,
  ) {
    this.erasures = new ErasureIndex(sources.db, lastErasure);
    this.facts = new Facts(sources.db, size, sources.links);
  }

  /** Loads these budget facts, into `facts` if that is given. The view must end where a batch does. */
  async budgetFacts(names: readonly FactName[], facts = new BudgetFacts()): Promise<BudgetFacts> {
    await loadBudgetFacts(this.sources.db, this.size, names, facts);
    return facts;
  }

  underDecisions(pause: () => Promise<void>): UnderDecisions {
    return new UnderDecisions(this.sources.db, this.size, pause);
  }

  /**
   * Events from the event store, each checked against the tree, so that damage is never served. One that is erased
   * comes without its body, even if the erasure is later than this view.
   */
  async eventsOrErased(indexes: readonly number[]): Promise<(StoredEvent | ErasedEvent)[]> {
    const { events, nodes, db } = this.sources;
    const stored = await events.read(indexes);
    const leaves = await nodes.read(indexes.map((last) => ({ level: 0, last })));
    const decoded = indexes.map((index, i) => {
      const event = decodeEventOrErased(stored[i] ?? new Uint8Array(), index);
      if (!equalBytes(event.leafHash, leaves[i] ?? new Uint8Array()))
        throw corrupt(index, 'is not the one in the tree');
      return event;
    });
    if (this.sources.lastErasure === 0 && !decoded.some(isErased)) return decoded;

    // A row is marked before its body is overwritten, so the rows are read second.
    const erasures = await readErased(db, indexes);
    return decoded.map((event) => {
      const [index, { header, leaf, leafBytes, leafHash }] = [indexOfEvent(event), event];
      const erasure = erasures.get(index);
      if (erasure !== undefined) return { index, erasure, header, leaf, leafBytes, leafHash };
      if (isErased(event)) throw notErased(index);
      return event;
    });
  }

  /** For a reader that cannot go on without the bodies. It throws `ERASED` if one is erased. */
  async events(indexes: readonly number[]): Promise<StoredEvent[]> {
    return (await this.eventsOrErased(indexes)).map(withBody);
  }

  /** The record of the `erasure` entry at an index. */
  async erasure(index: number): Promise<Erasure> {
    const [event] = await this.events([index]);
    if (event?.entry.kind === 'erasure') return event.entry.record;
    throw readModelsDamaged(`take entry ${index} for an erasure`);
  }
}

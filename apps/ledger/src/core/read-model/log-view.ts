import { equalBytes } from '#bytes';
import { BudgetFacts, type FactName } from '#kinds';
import type { EventStore, ReadModels, Stores } from '#storage';
import { corrupt } from '../format/damage.js';
import { decodeEvent, type StoredEvent } from '../format/event.js';
import { loadBudgetFacts } from './budget-rows.js';
import { Facts } from './facts.js';
import { linkCache, type LinkCache } from './row-types.js';
import { TreeNodes } from './tree-nodes.js';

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
  return { events, db, queries, writable: readModels, nodes: new TreeNodes(db), links: linkCache() };
}

/** The first `size` entries of the log. What it answers never changes, and it holds no transaction open. */
export class LogView {
  readonly facts: Facts;

  constructor(
    readonly size: number,
    protected readonly sources: Sources,
  ) {
    this.facts = new Facts(sources.db, size, sources.links);
  }

  /** Loads these budget facts, into `facts` if that is given. The view must end where a batch does. */
  async budgetFacts(names: readonly FactName[], facts = new BudgetFacts()): Promise<BudgetFacts> {
    await loadBudgetFacts(this.sources.db, this.size, names, facts);
    return facts;
  }

  /** Events from the event store, each checked against the tree, so that damage is never served. */
  async events(indexes: readonly number[]): Promise<StoredEvent[]> {
    const stored = await this.sources.events.read(indexes);
    const leaves = await this.sources.nodes.read(indexes.map((last) => ({ level: 0, last })));
    return indexes.map((index, i) => {
      const event = decodeEvent(stored[i] ?? new Uint8Array(), index);
      if (!equalBytes(event.leafHash, leaves[i] ?? new Uint8Array()))
        throw corrupt(index, 'is not the one in the tree');
      return event;
    });
  }
}

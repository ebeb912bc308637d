import { LRUCache } from 'lru-cache';
import { isValidlyDelegated, type Decision, type Mandate } from '#hacp';
import { isWhole, linksOf } from '#rules';
import { isErased } from '../format/erased.js';
import type { LogView } from '../read-model/log-view.js';
import type { IndexedLink } from '../read-model/row-types.js';

/** A Mandate whose chain is whole, and in which each Mandate stays within the one above it. */
export interface Delegation {
  link: IndexedLink;
  mandate: Mandate;
  /** The entries of its chain, its own among them. */
  indexes: number[];
}

/** Finds out which Mandates are validly delegated. It caches the records that it reads, since chains share them. */
export class Delegations {
  private readonly records = new LRUCache<number, Decision | Mandate>({ maxSize: 4 * 1024 * 1024 });

  constructor(
    private readonly log: LogView,
    private readonly pause?: () => Promise<void>,
  ) {}

  /** Give it a few dozen links at most, since it reads their records together. */
  async *among(links: readonly IndexedLink[]): AsyncGenerator<Delegation> {
    const mandates = links.filter(({ kind }) => kind === 'mandate');
    const chainOf = await this.log.facts.chains(mandates.map(({ id }) => id));
    const whole = mandates
      .map((link) => ({ link, chain: chainOf(link.id) }))
      .filter(({ chain }) => isWhole(chain) && chain.decisions.length === 1);
    if (whole.length > 1) await this.read(links.map(({ index }) => index));
    let stepBegan = performance.now();
    for (const { link, chain } of whole) {
      // One chain with long lists can take milliseconds.
      if (performance.now() - stepBegan > 2) {
        await this.pause?.();
        stepBegan = performance.now();
      }
      const indexes = linksOf(chain).map(({ index }) => index);
      const read = await this.read(indexes);
      // A link that was erased a moment ago grants nothing.
      if (read.includes(undefined)) continue;
      const [decision, ...records] = read as [Decision, ...Mandate[]];
      const mandate = records.at(-1);
      if (mandate && isValidlyDelegated(decision, records)) yield { link, mandate, indexes };
    }
  }

  private async read(indexes: readonly number[]): Promise<(Decision | Mandate | undefined)[]> {
    const found = new Map(indexes.map((index) => [index, this.records.get(index)]));
    const absent = indexes.filter((index) => !found.get(index));
    for (const event of absent.length > 0 ? await this.log.eventsOrErased(absent) : []) {
      if (isErased(event)) continue;
      const { entry, recordJson } = event;
      found.set(entry.index, entry.record as Decision | Mandate);
      this.records.set(entry.index, entry.record as Decision | Mandate, { size: recordJson.length });
    }
    return indexes.map((index) => found.get(index));
  }
}

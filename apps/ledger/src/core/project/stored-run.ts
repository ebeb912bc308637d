import { definitionOf } from '#kinds';
import { unique } from '#rules';
import { indexOfEvent, isErased, type ErasedEvent } from '../format/erased.js';
import type { StoredEvent } from '../format/event.js';
import { LogView, type Sources } from '../read-model/log-view.js';
import type { IndexedLink } from '../read-model/row-types.js';

/** Batches that are about to be projected, on top of the log before them. */
export class StoredRun {
  readonly before: LogView;
  /** Those that have their bodies. */
  readonly events: readonly StoredEvent[];

  constructor(
    private readonly all: readonly (StoredEvent | ErasedEvent)[],
    sources: Sources,
  ) {
    this.before = new LogView(all[0] ? indexOfEvent(all[0]) : 0, sources);
    this.events = all.flatMap((event) => (isErased(event) ? [] : event));
  }

  async read(indexes: readonly number[]): Promise<(StoredEvent | ErasedEvent | undefined)[]> {
    const start = this.before.size;
    const earlier = indexes.filter((index) => index < start);
    const stored = (earlier.length > 0 ? await this.before.eventsOrErased(earlier) : []).values();
    return indexes.map((index) => (index < start ? stored.next().value : this.all[index - start]));
  }

  /** Finds these objects and everything above them, in the run or before it. */
  async ancestry(ids: readonly string[]): Promise<(id: string) => IndexedLink | undefined> {
    const { facts } = this.before;
    const own = new Map<string, IndexedLink>();
    for (const { entry } of ids.length > 0 ? this.events : []) {
      const link = definitionOf(entry).link?.(entry.record);
      if (link) own.set(link.id, { ...link, index: entry.index });
    }
    const known = await facts.ancestry(unique(ids), async (some) => {
      const found = await facts.links(some.filter((id) => !own.has(id)));
      for (const link of some.flatMap((id) => own.get(id) ?? [])) found.set(link.id, link);
      return found;
    });
    return (id) => known.get(id);
  }
}

import type { LookupKey, ReadModels } from '#storage';
import { readDigests } from '../read-model/core-tables.js';
import { keyText } from '../read-model/lookup-key.js';
import { partsOf, type IndexRange } from '../read-model/range.js';

/**
 * The digests of the entries that the search projection has not indexed yet. Keeping them in memory lets a write find
 * a repeat without adding to an index on disk. They are only a copy of core rows, so any replica can load them.
 */
export class RecentDigests {
  private start = 0;
  private inOrder: string[] = [];
  private readonly firstIndexes = new Map<string, number>();

  constructor(private readonly db: ReadModels) {}

  /** Makes it hold at least the entries in a range, and drops those before it. */
  async cover({ start, end }: IndexRange): Promise<void> {
    this.dropBefore(start);
    for (const part of partsOf({ start: this.start + this.inOrder.length, end }, 4096))
      this.add(part.start, await readDigests(this.db, part));
  }

  /** Takes in the digests of the entries from `start` on, if they follow those that it holds. */
  add(start: number, digests: readonly LookupKey[]): void {
    if (start !== this.start + this.inOrder.length) return;
    for (const digest of digests) {
      const text = keyText(digest);
      if (!this.firstIndexes.has(text)) this.firstIndexes.set(text, this.start + this.inOrder.length);
      this.inOrder.push(text);
    }
  }

  /** `digest` is a lookup key, in the form that `keyText` gives. */
  indexOf(digest: string): number | undefined {
    return this.firstIndexes.get(digest);
  }

  clear(): void {
    [this.start, this.inOrder] = [0, []];
    this.firstIndexes.clear();
  }

  private dropBefore(start: number): void {
    if (start === this.start) return;
    // An earlier start means that the read models were rebuilt, and everything is loaded again.
    const kept = start > this.start ? this.inOrder.slice(start - this.start) : [];
    [this.start, this.inOrder] = [start, kept];
    this.firstIndexes.clear();
    for (let i = kept.length - 1; i >= 0; i--) this.firstIndexes.set(kept[i] ?? '', start + i);
  }
}

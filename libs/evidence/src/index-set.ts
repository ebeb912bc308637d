const PAGE_SIZE = 512;

/** A set of log indexes, as a bitmap. It is kept in small pages, since a bundle may hold few entries of a large log. */
export class IndexSet {
  private readonly pages = new Map<number, Uint8Array>();

  has(index: number): boolean {
    const offset = index % PAGE_SIZE;
    const byte = this.pages.get(Math.floor(index / PAGE_SIZE))?.[offset >>> 3] ?? 0;
    return (byte & (1 << (offset & 7))) !== 0;
  }

  /** In no particular order. */
  *[Symbol.iterator](): Generator<number> {
    for (const number of this.pages.keys())
      for (let index = number * PAGE_SIZE; index < (number + 1) * PAGE_SIZE; index++)
        if (this.has(index)) yield index;
  }

  /** Adds an index unless it is there already, and says whether it did. */
  addIfNew(index: number): boolean {
    const number = Math.floor(index / PAGE_SIZE);
    let page = this.pages.get(number);
    if (!page) this.pages.set(number, (page = new Uint8Array(PAGE_SIZE / 8)));
    const offset = index % PAGE_SIZE;
    const byte = page[offset >>> 3] ?? 0;
    const bit = 1 << (offset & 7);
    page[offset >>> 3] = byte | bit;
    return (byte & bit) === 0;
  }
}

const PAGE_BITS = 12;
const PAGE_MASK = 2 ** PAGE_BITS - 1;

/** A growing array of 32-bit numbers. It grows by pages, so it never copies, and leaves at most one page unused. */
export class Uint32List {
  private readonly pages: Uint32Array[] = [];

  get(position: number): number {
    return this.pages[position >>> PAGE_BITS]?.[position & PAGE_MASK] ?? 0;
  }

  set(position: number, value: number): void {
    (this.pages[position >>> PAGE_BITS] ??= new Uint32Array(PAGE_MASK + 1))[position & PAGE_MASK] = value;
  }
}

/** A set of log indexes, at one bit each. */
export class IndexSet {
  private readonly bits: Uint8Array;

  constructor(size: number) {
    this.bits = new Uint8Array(Math.ceil(size / 8));
  }

  has(index: number): boolean {
    return ((this.byteOf(index) >> (index % 8)) & 1) === 1;
  }

  /** False if it was there already. */
  add(index: number): boolean {
    if (this.has(index)) return false;
    this.bits[Math.floor(index / 8)] = this.byteOf(index) | (1 << (index % 8));
    return true;
  }

  delete(index: number): void {
    this.bits[Math.floor(index / 8)] = this.byteOf(index) & ~(1 << (index % 8));
  }

  /** The indexes in order, at most `length` at a time. */
  *slices(length: number): Generator<number[]> {
    let slice: number[] = [];
    for (let first = 0; first < this.bits.length * 8; first += 8) {
      if (this.byteOf(first) === 0) continue;
      for (let index = first; index < first + 8; index++) {
        if (!this.has(index) || slice.push(index) < length) continue;
        yield slice;
        slice = [];
      }
    }
    if (slice.length > 0) yield slice;
  }

  private byteOf(index: number): number {
    return this.bits[Math.floor(index / 8)] ?? 0;
  }
}

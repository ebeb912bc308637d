/** Log indexes from `start` up to, not including, `end`. */
export interface IndexRange {
  start: number;
  end: number;
}

export function* partsOf({ start, end }: IndexRange, length: number): Generator<IndexRange> {
  for (let next = start; next < end; next += length) yield { start: next, end: Math.min(end, next + length) };
}

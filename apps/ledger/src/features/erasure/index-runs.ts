/** The first and the last of some consecutive indexes. */
export type Run = [first: number, last: number];

export function runsOf(indexes: readonly number[]): Run[] {
  const runs: Run[] = [];
  for (const index of Float64Array.from(indexes).sort()) {
    const run = runs.at(-1);
    if (run && index <= run[1] + 1) run[1] = index;
    else runs.push([index, index]);
  }
  return runs;
}

export const indexesIn = (runs: readonly Run[]): number[] =>
  runs.flatMap(([first, last]) => Array.from({ length: last - first + 1 }, (_, i) => first + i));

/** The first position from `low` and before `high` that has been reached, or `high`. Later ones must have been too. */
export async function bisect(
  low: number,
  high: number,
  isReached: (position: number) => Promise<boolean>,
): Promise<number> {
  while (low < high) {
    const middle = Math.floor((low + high) / 2);
    if (await isReached(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

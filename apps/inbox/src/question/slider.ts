import type { ContinuousShape } from '#hcp';

const MOST_POSITIONS = 1000;

/**
 * Maps a range to a slider's whole positions, since a browser's own arithmetic fails on a huge range and cannot reach an
 * end that is between steps. The text box beside the slider reaches every other value.
 */
export function sliderOf({ min, max, step }: ContinuousShape) {
  // Halves, because the whole span may be too large for a number.
  const halfSpan = max / 2 - min / 2;
  const fitted = 10 ** Math.ceil(Math.log10(halfSpan / (MOST_POSITIONS / 2)));
  const steps = step ? Math.ceil(halfSpan / step / (MOST_POSITIONS / 2)) * step : Infinity;
  const stride = (Number.isFinite(steps) && steps) || fitted || Number.MIN_VALUE;
  const strides = (half: number) => Number(((half / stride) * 2).toPrecision(12));
  const last = Math.max(1, Math.ceil(strides(halfSpan)));
  return {
    last,
    positionOf: (value: number): number => (value >= max ? last : Math.round(strides(value / 2 - min / 2))),
    valueAt(position: number): number {
      if (position <= 0 || position >= last) return position <= 0 ? min : max;
      const value = (min / 2 + (stride / 2) * position) * 2;
      const tidy = Math.abs(value) < stride / 1e9 ? 0 : Number(value.toPrecision(14));
      return Math.min(max, Math.max(min, tidy));
    },
  };
}

import { wrongCall } from './output.js';

const SECONDS_PER: Record<string, number> = { '': 1, s: 1, m: 60, h: 3600, d: 86_400 };

/** Reads an option such as 90s, 15m, 24h or 7d. A bare number is seconds. */
export function secondsIn(text: string, flag: string, maxSeconds: number): number {
  const [, number, unit = ''] = /^(\d{1,9})([smhd]?)$/.exec(text) ?? [];
  const seconds = Number(number) * (SECONDS_PER[unit] ?? NaN);
  if (seconds <= maxSeconds) return seconds;
  throw wrongCall(
    `${flag}: expected a whole number and s, m, h or d, such as 90s, of at most ${maxSeconds} seconds`,
  );
}

import type { Span } from '../read/tokens.js';

/** A constraint, and for each of its parts the words that it rests on. */
export interface Limit {
  name: string;
  value: unknown;
  parts: { pointer: string; span?: Span; isOnlyReading: boolean }[];
}

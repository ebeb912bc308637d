import type { z } from 'zod';
import { Time } from '#hacp';
import { Base64Hash, Count } from './leaf.js';
import { Rotations } from './rotation-step.js';
import { statementSchema } from './statement.js';

/** Says that the whole feed, at the log's confirmed head, is these `count` items. */
export const FreshnessStatement = statementSchema('freshness', {
  count: Count,
  feedRoot: Base64Hash,
  asOf: Time,
  expiresAt: Time,
  size: Count,
  root: Base64Hash,
  rotations: Rotations.optional().describe("Once the ledger's key has been rotated: every step so far"),
});
export type FreshnessStatement = z.infer<typeof FreshnessStatement>;

/** How far ahead of the verifier's clock a statement's `asOf` may be. */
export const MAX_CLOCK_LEAD_MS = 60_000;

/** When a statement stops holding for a verifier that has its own limit on age. */
export const validUntil = (
  { asOf, expiresAt }: Pick<FreshnessStatement, 'asOf' | 'expiresAt'>,
  maxAgeMs = Infinity,
): number => Math.min(Date.parse(expiresAt), Date.parse(asOf) + maxAgeMs);

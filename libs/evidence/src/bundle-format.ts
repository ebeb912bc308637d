import { z } from 'zod';
import { toBase64 } from '#bytes';
import { Id, Time } from '#hacp';
import { Frontier, leafHash, type Hash } from '#tlog';
import { Base64Hash, Body, Count, Inclusion } from './leaf.js';
import { BundleQuery } from './record-query.js';
import { Rotations } from './rotation-step.js';
import { statementSchema } from './statement.js';
import { Witnessed } from './witnessed.js';

/** The first line. It comes first so that each entry can be checked as it is read. */
export const CheckpointLine = z.object({
  type: z.literal('checkpoint'),
  checkpoint: z.string(),
  witnessed: z.array(Witnessed).max(100).optional(),
  rotations: Rotations.optional(),
});
export type CheckpointLine = z.infer<typeof CheckpointLine>;

export const EntryLine = Inclusion.extend({
  type: z.literal('entry'),
  selected: z.boolean().describe('False for an entry that is here because a selected one depends on it'),
  body: Body.optional().describe('Absent if the reader may not see it'),
});
export type EntryLine = z.infer<typeof EntryLine>;

/** The last line. */
export const BundleStatement = statementSchema('bundle', {
  query: z.looseObject({ ...BundleQuery.shape, parties: z.array(Id).optional() }),
  checkpoint: z.string(),
  asOf: Time,
  counts: z.record(z.string(), Count),
  lines: Count,
  digest: Base64Hash,
});
export type BundleStatement = z.infer<typeof BundleStatement>;

/** Counts and hashes a bundle's lines for its closing statement. The writer and the verifier both use it. */
export class BundleTally {
  private readonly tree = new Frontier();
  private readonly counts: Record<string, number> = {};

  add(canonicalLine: string, kind?: string): void {
    this.addHash(leafHash(canonicalLine), kind);
  }

  addHash(lineHash: Hash, kind?: string): void {
    this.tree.append(lineHash);
    if (kind) this.counts[kind] = (this.counts[kind] ?? 0) + 1;
  }

  total(): Pick<BundleStatement, 'counts' | 'lines' | 'digest'> {
    return { counts: this.counts, lines: this.tree.size, digest: toBase64(this.tree.root()) };
  }
}

import { randomBytes } from 'node:crypto';
import type { LedgerRecord } from '#rules';
import type { EventStore } from '#storage';
import { corrupt } from './format/damage.js';
import { decodeEvent } from './format/event.js';
import { submissionOf } from './format/submission.js';
import { Trees } from './format/trees.js';
import { Batch } from './sequence/batch.js';

/** A name that no other log has. */
export const originUnder = (parent: string): string => `${parent}/${randomBytes(6).toString('hex')}`;

/** Entry 0, which is a batch of its own. */
export function firstBatch(record: LedgerRecord, now: number): Uint8Array[] {
  const batch = new Batch(new Trees(), new Date(now).toISOString());
  batch.add(submissionOf({ kind: 'ledger', record }, 'ledger'));
  return batch.events();
}

export async function readLedgerRecord(events: EventStore): Promise<LedgerRecord> {
  const [first = new Uint8Array()] = await events.read([0]);
  const { entry } = decodeEvent(first, 0);
  if (entry.kind !== 'ledger') throw corrupt(0, 'is not a ledger entry');
  return entry.record;
}

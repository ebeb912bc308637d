import { erasedEntriesOf, type Erasure } from '#kinds';
import type { State, Stores } from '#storage';
import { COMPLETION } from '../core/erase/completion.js';
import { corrupt } from '../core/format/damage.js';
import { erasuresIn, overwriteBodies, readErasure } from '../core/format/erased.js';
import { CheckpointStore } from '../core/sign/checkpoint-store.js';

type Log = Pick<Stores, 'events' | 'state'>;

/** The erasure that names an entry, if one does. */
export type ErasureOf = (index: number) => number | undefined;

/** What a copy of a log must leave out, whether or not its source has been overwritten yet. */
export async function erasedIn(log: Log): Promise<ErasureOf> {
  const erasures = await signedErasures(log);
  // A Map would take ten times the memory, and holds at most 2^24 items.
  const byIndex = new Uint32Array(erasures.at(-1) ?? 0);
  for (const [i, erasure] of erasures.entries())
    for (const { index } of erasedEntriesOf(await recordAt(log, erasure))) byIndex[index] ||= i + 1;
  return (index) => erasures[(byIndex[index] ?? 0) - 1];
}

/** Removes from a copy the bodies that were erased while it was being made. */
export async function eraseInCopy(copy: Log): Promise<void> {
  const erasures = await signedErasures(copy);
  for (const erasure of erasures) await overwriteBodies(copy.events, erasure, await recordAt(copy, erasure));
  if (erasures.length > 0) await copy.events.scrub?.();
}

/** How far erasures were completed says nothing about other stores, so a ledger that starts on those checks them all. */
export async function forgetCompletion(state: State): Promise<void> {
  await state.deleteFrom('bookmarks').where('name', '=', COMPLETION).execute();
}

async function signedErasures({ events, state }: Log): Promise<number[]> {
  const { size } = await new CheckpointStore(state).inspect();
  return erasuresIn(events, Math.min(size, (await events.head()).size));
}

async function recordAt({ events }: Log, index: number): Promise<Erasure> {
  const record = await readErasure(events, index);
  if (record) return record;
  throw corrupt(index, 'should be an erasure and is not');
}

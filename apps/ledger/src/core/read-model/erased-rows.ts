import { equalBytes } from '#bytes';
import { digestOfBytes } from '#hacp';
import { erasedEntriesOf, type ErasedEntry, type Erasure } from '#kinds';
import { run, selectIn } from '#sql';
import type { ReadModels, ReadModelTables } from '#storage';
import { corrupt } from '../format/damage.js';
import { notErased } from '../format/erased.js';
import { BUDGET_MARKER } from './budget-rows.js';
import { keyOfDigest, lookupKey } from './lookup-key.js';
import type { IndexRange } from './range.js';

// What an erasure does to the read models. Afterwards they are as if they had been built without the erased bodies.

type EntryRow = ReadModelTables['entries'];

export interface LoggedErasure {
  index: number;
  record: Erasure;
}

const CLEARED = { signer: null, ref: null, action: null, verdict: null, action_type: null, nonce: null };

export const erasedEntryRow = (
  { index, kind, id, digest }: ErasedEntry,
  erasure: number,
  recordedAt: number,
  hashes: Uint8Array,
): EntryRow => ({
  idx: index,
  kind,
  id: keyOfDigest(id),
  digest: lookupKey(digest),
  ...CLEARED,
  claimed_at: recordedAt,
  recorded_at: recordedAt,
  hashes,
  erasure,
});

export const erasedIdRows = ({ index: idx, record }: LoggedErasure): ReadModelTables['erased_ids'][] =>
  record.decisions.flatMap(({ index: decision, id, entries }) => [
    { idx, id: keyOfDigest(id), entry: decision, decision, cutoffs: null },
    ...entries
      .filter(({ kind }) => kind === 'decision' || kind === 'mandate')
      .map((link) => ({
        idx,
        id: keyOfDigest(link.id),
        entry: link.index,
        decision,
        cutoffs: JSON.stringify(link.cutoffs ?? []),
      })),
  ]);

/** Takes the named entries out of the core projection. Call it in the transaction that projects the erasure. */
export async function eraseCoreRows(tx: ReadModels, erasure: LoggedErasure): Promise<void> {
  await checkAgainstRows(tx, erasure);
  const indexes = erasedEntriesOf(erasure.record).map(({ index }) => index);
  const change = (text: string, ...fixed: unknown[]) =>
    selectIn(tx, (list) => `${text} idx in ${list}`, indexes, fixed);
  const cleared = Object.keys(CLEARED).map((column) => `${column} = null`);
  await change(
    `update entries set ${cleared.join()}, claimed_at = recorded_at, erasure = coalesce(erasure, $1) where`,
    erasure.index,
  );
  await change('delete from links where');
  await change('delete from mentions where');
  await change("delete from status_facts where fact = '' and");
  await change('delete from budget_facts where name <> $1 and', BUDGET_MARKER);
}

/** An erasure vouches for feed items once their bodies are gone, so one that misstates them must never be signed. */
async function checkAgainstRows(tx: ReadModels, { index, record }: LoggedErasure): Promise<void> {
  const named = erasedEntriesOf(record);
  const found = await selectIn<EntryRow & { fact: string | null }>(
    tx,
    (list) => `select idx, kind, id, digest,
      (select fact from status_facts where status_facts.idx = entries.idx and fact <> '') as fact from entries where idx in ${list}`,
    named.map((entry) => entry.index),
  );
  const rows = new Map(found.map((row) => [row.idx, row]));
  for (const entry of named) {
    const row = rows.get(entry.index);
    const isTrue =
      row?.kind === entry.kind &&
      entry.index < index &&
      equalBytes(row.id, keyOfDigest(entry.id)) &&
      equalBytes(row.digest, lookupKey(entry.digest)) &&
      entry.feedItem === (row.fact === null ? undefined : digestOfBytes(row.fact));
    if (!isTrue) throw corrupt(index, `is an erasure that does not describe entry ${entry.index} as it is`);
  }
}

/** Throws unless every entry that was projected without its body, on the word of an event in a range, is named there. */
export async function checkExcuses(
  db: ReadModels,
  { start, end }: IndexRange,
  erasures: readonly LoggedErasure[],
): Promise<void> {
  const text = 'select idx, erasure from entries where erasure >= $1 and erasure < $2';
  const named = new Set(
    erasures.flatMap(({ index, record }) =>
      erasedEntriesOf(record).map((entry) => `${entry.index} ${index}`),
    ),
  );
  for (const { idx, erasure } of (await run<EntryRow>(db, text, start, end)).rows)
    if (!named.has(`${idx} ${erasure}`)) throw notErased(idx);
}

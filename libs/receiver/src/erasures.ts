import { readErasedIds, type LedgerClient } from '#client';
import { digestOf } from '#hacp';
import { Periodic } from './periodic.js';

const POLL_MS = 5000;

/** Whether the ledger has erased the Decision or Mandate with this id, since the last time of asking. */
export type IsErased = (id?: string) => boolean;

export interface ErasedStore {
  /** How far the ledger's list of erased ids has been applied. */
  cursor(): Promise<string | undefined>;
  advance(cursor: string): Promise<void>;
  /** Removes the records and results under erased Mandates. False if an action that is still running had to be left. */
  forget(isErased: IsErased, onUnsettled: (actionDigest: string) => void): Promise<boolean>;
}

/** Each step is safe to repeat, and the cursor moves last. So a crash, or a second process on the store, does no harm. */
export function followErasures(
  store: ErasedStore,
  { ledger, onError }: { ledger: LedgerClient; onError: (error: unknown) => void },
  onErased?: (isErased: IsErased) => void | Promise<void>,
): Periodic {
  let cursor: string | undefined;
  const onUnsettled = (actionDigest: string) =>
    onError(new Error(`the action ${actionDigest} was never settled, and the ledger has erased it`));

  async function applyNew(): Promise<void> {
    cursor ??= await store.cursor();
    const erased = await readErasedIds(ledger, cursor);
    if (erased.digests.size > 0) {
      const isErased: IsErased = (id) => typeof id === 'string' && erased.digests.has(digestOf(id));
      const isComplete = await store.forget(isErased, onUnsettled);
      await onErased?.(isErased);
      if (!isComplete) return;
      if (erased.cursor !== undefined) await store.advance(erased.cursor);
    }
    cursor = erased.cursor;
  }

  return new Periodic(applyNew, POLL_MS, onError);
}

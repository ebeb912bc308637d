import { LedgerError, type LedgerClient, type LoggedRecord } from '#client';
import { parseContent, type Entry } from '#rules';

/** The client returns a record only after checking its inclusion proof. */
export const entryOf = ({ leaf, record, index }: LoggedRecord): Entry => ({
  ...parseContent(leaf.kind, record),
  index,
  recordedAt: leaf.recordedAt,
});

/** For `catch`, where a record that is absent, hidden or erased is no failure. */
export function unlessNotFound(error: unknown): undefined {
  if (error instanceof LedgerError && ['NOT_FOUND', 'ERASED'].includes(error.code)) return undefined;
  throw error;
}

/** The entry at a log index, if the token may read it. A search's cursor is the index at which its last page ended. */
export async function entryAt(ledger: LedgerClient, index: number): Promise<Entry | undefined> {
  const { items } = await ledger.search({ order: 'desc', cursor: String(index + 1), limit: 1 });
  return items.map(entryOf).find((entry) => entry.index === index);
}

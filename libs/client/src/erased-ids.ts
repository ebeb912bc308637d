import type { LedgerClient } from './client.js';
import { LedgerError } from './transport.js';

/** Bounds the memory of a service that has a long list to catch up with. */
const ENOUGH_IDS = 100_000;

/**
 * The digests of the ids of the Decisions and Mandates that were erased after a cursor, or the first of them if there
 * are very many. A ledger that is too old to erase has none.
 *
 * @example
 * const { digests, cursor } = await readErasedIds(ledger, lastCursor);
 * if (digests.has(digestOf(mandate.id))) deleteOrdersUnder(mandate);
 */
export async function readErasedIds(
  ledger: LedgerClient,
  cursor?: string,
): Promise<{ digests: Set<string>; cursor?: string }> {
  const digests = new Set<string>();
  try {
    for (let hasMore = true; hasMore && digests.size < ENOUGH_IDS;) {
      const page = await ledger.erasures.ids({ cursor, limit: 1000 });
      for (const { hash } of page.items) digests.add(hash);
      [cursor, hasMore] = [page.cursor, page.next !== null];
    }
  } catch (error) {
    if (!(error instanceof LedgerError && error.status === 404)) throw error;
  }
  return { digests, cursor };
}

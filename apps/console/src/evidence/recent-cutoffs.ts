import type { LedgerClient } from '#client';
import type { RecordQuery } from '#evidence';
import { cutoffEventOf, type CutoffEvent } from '#view';
import { entryOf } from './entries.js';

export const RECENT = 10;
const RECENT_VOID = 3;
const PAGE_SIZES = [RECENT + RECENT_VOID, 200, 800];

export interface RecentCutoffs {
  events: CutoffEvent[];
  /** There may be others. */
  isCut: boolean;
}

/**
 * The newest revocations or compromises that a query selects. Anyone can log void revocations, and retirements are the
 * same kind of entry as compromises, so neither may crowd out those that matter.
 */
export async function recentCutoffs(ledger: LedgerClient, query: RecordQuery): Promise<RecentCutoffs> {
  const [binding, voided]: [CutoffEvent[], CutoffEvent[]] = [[], []];
  let cursor: string | undefined;
  for (const limit of PAGE_SIZES) {
    const { items, next } = await ledger.search({ ...query, order: 'desc', limit, cursor });
    for (const logged of items) {
      const event = cutoffEventOf(entryOf(logged), Date.now(), logged.standing);
      if (event) ((logged.standing ?? 'effective') === 'effective' ? binding : voided).push(event);
    }
    cursor = next ?? undefined;
    if (cursor === undefined || binding.length >= RECENT) break;
  }
  const events = [...binding.slice(0, RECENT), ...voided.slice(0, RECENT_VOID)];
  return { events, isCut: cursor !== undefined || events.length < binding.length + voided.length };
}

import { ActionTrail } from '#action-trail';
import type { LedgerClient } from '#client';
import { digestOf, type ActionEnvelope, type Review } from '#hacp';
import { isExtension, type Entry } from '#rules';
import { entryOf, unlessNotFound } from './entries.js';

/** Anyone can log Receipts, outcomes and reviews about an envelope, so only its first records are read. */
const RECORDS_READ = 50;

/** The logged records of one action. */
export interface ActionRecords {
  /** In log order. */
  entries: Entry[];
  isCutShort: boolean;
  envelope?: ActionEnvelope;
  trail: ActionTrail;
  /** The reviews that count, by the ledger's word. Absent if it did not say, as a replica that serves only audits does not. */
  reviews?: Review[];
}

/** The digest of the action that an envelope is, or that a record is about. */
export function digestIn(entry: Entry): string | undefined {
  if (entry.kind === 'receipt' || isExtension(entry)) return entry.record.actionDigest;
  return entry.kind === 'action-envelope' ? digestOf(entry.record) : undefined;
}

export async function recordsOf(ledger: LedgerClient, actionDigest: string): Promise<ActionRecords> {
  const { items, next } = await ledger.search({ actionDigest, limit: RECORDS_READ });
  const isOwn = (entry: Entry) => digestIn(entry) === actionDigest;
  const entries = items.map(entryOf).filter(isOwn);
  const isCutShort = next !== null;
  // A Receipt may give the digest of any record, and only an envelope with that very digest counts.
  const late = isCutShort ? await ledger.find(actionDigest).catch(unlessNotFound) : undefined;
  const envelope = [...entries, ...(late ? [entryOf(late)].filter(isOwn) : [])].find(
    (entry) => entry.kind === 'action-envelope',
  )?.record;
  const trail = new ActionTrail(envelope);
  for (const entry of entries) trail.see(entry);
  const mayBeReviewed = isCutShort || entries.some(({ kind }) => kind === 'review');
  const reviews = mayBeReviewed ? await ledger.reviews(actionDigest).catch(() => undefined) : [];
  return { entries, isCutShort, envelope, trail, reviews };
}

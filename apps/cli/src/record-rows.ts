import type { LedgerClient, LoggedRecord } from '#client';
import { cut, digestOf, formatAmount, type ActionEnvelope } from '#hacp';
import {
  idOf,
  isExtension,
  moneyOf,
  parseContent,
  summarizeEntry,
  unique,
  type ActionSummary,
  type Content,
} from '#rules';
import { ACTION_HEADINGS, actionCells } from './action-words.js';

/** Well under the 64 searches that a ledger runs at once. */
const LOOKUPS_AT_ONCE = 8;

export type DescribedRecord = LoggedRecord & { about: ActionSummary };

export const RECORD_HEADINGS = ['INDEX', 'RECORDED', 'KIND', ...ACTION_HEADINGS, 'ID'];

export function recordCells(logged: DescribedRecord): string[] {
  const content = contentIn(logged);
  return [
    String(logged.index),
    logged.leaf.recordedAt,
    logged.leaf.kind,
    ...actionCells({ ...logged.about, ...answerIn(content) }),
    cut(idOf(content)),
  ];
}

/** An outcome and a review have no verdict, so their own answer stands in that column, with an outcome's final amount. */
function answerIn({ kind, record }: Content): { verdict?: string; amount?: string; currency?: string } {
  if (kind === 'review') return { verdict: record.answer };
  if (kind !== 'outcome') return {};
  const final = moneyOf(record.amount);
  return {
    verdict: record.result,
    ...(final && { amount: formatAmount(final.value), currency: final.currency }),
  };
}

/** Adds who did what to each record. Receipts and extension records have only their envelope's digest, so envelopes off the page are fetched. */
export async function describeRecords(
  ledger: LedgerClient,
  page: readonly LoggedRecord[],
): Promise<DescribedRecord[]> {
  const envelopes = new Map<string, ActionEnvelope>();
  const remember = (records: readonly LoggedRecord[]) => {
    for (const { kind, record } of records.map(contentIn))
      if (kind === 'action-envelope') envelopes.set(digestOf(record), record);
  };
  remember(page);
  const answered = page
    .map(contentIn)
    .flatMap((each) => (each.kind === 'receipt' || isExtension(each) ? each.record.actionDigest : []));
  const missing = unique(answered).filter((digest) => !envelopes.has(digest));
  while (missing.length > 0) {
    const searches = missing
      .splice(0, LOOKUPS_AT_ONCE)
      .map((actionDigest) => ledger.search({ actionDigest, kind: 'action-envelope', limit: 1 }));
    for (const { items } of await Promise.all(searches)) remember(items);
  }
  return page.map((logged) => ({ ...logged, about: summaryOf(contentIn(logged), envelopes) }));
}

const summaryOf = (content: Content, envelopes: ReadonlyMap<string, ActionEnvelope>): ActionSummary =>
  content.kind === 'mandate'
    ? { agent: content.record.subject }
    : summarizeEntry(content, (digest) => envelopes.get(digest));

const contentIn = ({ leaf, record }: LoggedRecord): Content => parseContent(leaf.kind, record);

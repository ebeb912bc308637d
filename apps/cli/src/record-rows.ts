import type { LedgerClient, LoggedRecord } from '#client';
import { cut, digestOf, type ActionEnvelope } from '#hacp';
import { idOf, parseContent, summarizeAction, unique, type ActionSummary, type Content } from '#rules';
import { ACTION_HEADINGS, actionCells } from './action-words.js';

/** Well under the 64 searches that a ledger runs at once. */
const LOOKUPS_AT_ONCE = 8;

export type DescribedRecord = LoggedRecord & { about: ActionSummary };

export const RECORD_HEADINGS = ['INDEX', 'RECORDED', 'KIND', ...ACTION_HEADINGS, 'ID'];

export const recordCells = (logged: DescribedRecord): string[] => [
  String(logged.index),
  logged.leaf.recordedAt,
  logged.leaf.kind,
  ...actionCells(logged.about),
  cut(idOf(contentIn(logged))),
];

/** Adds who did what to each record. A Receipt has only its envelope's digest, so envelopes off the page are fetched. */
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
    .flatMap(({ kind, record }) => (kind === 'receipt' ? record.actionDigest : []));
  const missing = unique(answered).filter((digest) => !envelopes.has(digest));
  while (missing.length > 0) {
    const searches = missing
      .splice(0, LOOKUPS_AT_ONCE)
      .map((actionDigest) => ledger.search({ actionDigest, kind: 'action-envelope', limit: 1 }));
    for (const { items } of await Promise.all(searches)) remember(items);
  }
  return page.map((logged) => ({ ...logged, about: summaryOf(contentIn(logged), envelopes) }));
}

function summaryOf({ kind, record }: Content, envelopes: ReadonlyMap<string, ActionEnvelope>): ActionSummary {
  const noLinks = () => undefined;
  if (kind === 'action-envelope') return summarizeAction({ envelope: record }, noLinks);
  if (kind === 'receipt')
    return summarizeAction({ receipt: record, envelope: envelopes.get(record.actionDigest) }, noLinks);
  return kind === 'mandate' ? { agent: record.subject } : {};
}

const contentIn = ({ leaf, record }: LoggedRecord): Content => parseContent(leaf.kind, record);

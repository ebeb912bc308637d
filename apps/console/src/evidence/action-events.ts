import type { FindingItem, FindingQuery, LedgerClient } from '#client';
import { digestOf, type ActionEnvelope } from '#hacp';
import { claimedTimeOf, groupBy, LIMITS, summarizeAction, unique, type Entry } from '#rules';
import type { ActionEvent } from '#view';
import { entryOf, unlessNotFound } from './entries.js';

type ActionEntry = Entry & { kind: 'receipt' | 'action-envelope' };

export interface ActionEvents {
  events: ActionEvent[];
  /** Why it is not known whether these actions have findings. */
  unjudged?: Error;
}

/** The digest of the action that an envelope is, or that a Receipt answers. */
export const digestIn = (entry: ActionEntry): string =>
  entry.kind === 'receipt' ? entry.record.actionDigest : digestOf(entry.record);

/** The Receipts and envelopes among a page of entries, each with its action and with the ledger's findings about it. */
export async function actionEventsOf(ledger: LedgerClient, entries: readonly Entry[]): Promise<ActionEvents> {
  const actions = entries.filter((entry) => entry.kind === 'receipt' || entry.kind === 'action-envelope');
  if (actions.length === 0) return { events: [] };
  const [envelopes, found] = await Promise.all([
    envelopesOf(ledger, actions),
    findingsAbout(ledger, actions).catch((error: Error) => error),
  ]);
  const findingsAt = found instanceof Error ? undefined : groupBy(found, ({ index }) => index);
  const events = actions.map((entry) => {
    const { index, recordedAt, record } = entry;
    const receipt = entry.kind === 'receipt' ? entry.record : undefined;
    return {
      ...{ index, recordedAt, id: record.id, at: claimedTimeOf(entry) },
      about: summarizeAction({ envelope: envelopes.get(digestIn(entry)), receipt }, () => undefined),
      reasonCodes: receipt?.reasonCodes ?? [],
      findings: findingsAt?.of(index),
    };
  });
  return { events, unjudged: found instanceof Error ? found : undefined };
}

/** A Receipt may give the digest of any record, and only an envelope with that very digest counts. */
async function envelopesOf(
  ledger: LedgerClient,
  actions: ActionEntry[],
): Promise<Map<string, ActionEnvelope>> {
  const envelopes = new Map<string, ActionEnvelope>();
  const keep = (entry: Entry) =>
    entry.kind === 'action-envelope' && envelopes.set(digestIn(entry), entry.record);
  actions.forEach(keep);
  const absent = unique(actions.map(digestIn)).filter((digest) => !envelopes.has(digest));
  for (const logged of await Promise.all(absent.map((digest) => ledger.find(digest).catch(unlessNotFound))))
    if (logged) keep(entryOf(logged));
  return envelopes;
}

/** One request covers the time in which a page was recorded. If that has too many findings, each action is asked about. */
async function findingsAbout(ledger: LedgerClient, actions: ActionEntry[]): Promise<FindingItem[]> {
  const times = actions.map(({ recordedAt }) => Date.parse(recordedAt));
  const [from, to] = [Math.min(...times), Math.max(...times) + 1].map((time) => new Date(time).toISOString());
  const open = (query?: FindingQuery) =>
    ledger.findings({ ...query, from, to, state: 'open', limit: LIMITS.itemsPerPage });
  const all = await open();
  if (all.next === null) return all.items;
  const pages = await Promise.all(
    unique(actions.map(digestIn)).map((actionDigest) => open({ actionDigest })),
  );
  if (pages.some(({ next }) => next !== null)) throw new Error('one of these actions has too many to list');
  return pages.flatMap(({ items }) => items);
}

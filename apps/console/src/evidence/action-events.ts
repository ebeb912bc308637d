import type { FindingItem, FindingQuery, LedgerClient } from '#client';
import type { ExtensionRecord } from '#hacp';
import {
  claimedTimeOf,
  groupBy,
  idOf,
  isAction,
  isExtension,
  LIMITS,
  summarizeAction,
  unique,
  type Entry,
} from '#rules';
import type { ActionEvent } from '#view';
import { digestIn, recordsOf, type ActionRecords } from './action-records.js';

export interface ActionEvents {
  events: ActionEvent[];
  /** Why it is not known whether these actions have findings. */
  unjudged?: Error;
}

const digestsIn = (entries: readonly Entry[]): string[] =>
  unique(entries.flatMap((entry) => digestIn(entry) ?? []));

/** The records of actions among a page of entries, each with its action and with the ledger's findings about it. */
export async function actionEventsOf(ledger: LedgerClient, entries: readonly Entry[]): Promise<ActionEvents> {
  const own = entries.filter(({ kind }) => isAction(kind));
  if (own.length === 0) return { events: [] };
  const [actions, found] = await Promise.all([
    Promise.all(digestsIn(own).map(async (digest) => [digest, await recordsOf(ledger, digest)] as const)),
    findingsAbout(ledger, own).catch((error: Error) => error),
  ]);
  const recordsAt = new Map<string | undefined, ActionRecords>(actions);
  const findingsAt = found instanceof Error ? undefined : groupBy(found, ({ index }) => index);
  const events = own.flatMap((entry) => {
    const records = recordsAt.get(digestIn(entry));
    return records ? { ...eventOf(entry, records), findings: findingsAt?.of(entry.index) } : [];
  });
  return { events, unjudged: found instanceof Error ? found : undefined };
}

function eventOf(entry: Entry, records: ActionRecords): ActionEvent {
  const { index, recordedAt } = entry;
  const receipt = entry.kind === 'receipt' ? entry.record : undefined;
  const envelope = entry.kind === 'action-envelope' ? entry.record : records.envelope;
  const event = {
    ...{ index, recordedAt, id: idOf(entry), at: claimedTimeOf(entry) },
    about: summarizeAction({ envelope, receipt }, () => undefined),
    reasonCodes: receipt?.reasonCodes ?? [],
  };
  if (isExtension(entry))
    return { ...event, extension: entry.record, caveat: caveatOf(entry.record, records) };
  const { trail, reviews = [], isCutShort } = records;
  return {
    ...event,
    trail: entry.kind === 'receipt' ? trail.ofReceipt(entry, reviews) : trail.ofEnvelope(),
    caveat: isCutShort
      ? 'This action has more records than were read, so its outcome may be missing here.'
      : undefined,
  };
}

/** Anyone with a registered key can log a review or an outcome. */
function caveatOf(record: ExtensionRecord, { envelope, trail, reviews }: ActionRecords): string | undefined {
  if (record.type === 'review') {
    if (!envelope || !reviews) return 'Whether it counts is not known here.';
    const counts = reviews.some(({ proof }) => proof.proofValue === record.proof.proofValue);
    return counts
      ? undefined
      : "It does not count: only the first answer by the Decision's principal or organization does.";
  }
  if (record.type === 'reservation') return undefined;
  const { reservation } = trail.ofEnvelope();
  return reservation && reservation.verifier !== record.verifier
    ? 'It does not count: another receiver holds the reservation.'
    : undefined;
}

/** One request covers the time in which a page was recorded. If that has too many findings, each action is asked about. */
async function findingsAbout(ledger: LedgerClient, actions: Entry[]): Promise<FindingItem[]> {
  const times = actions.map(({ recordedAt }) => Date.parse(recordedAt));
  const [from, to] = [Math.min(...times), Math.max(...times) + 1].map((time) => new Date(time).toISOString());
  const open = (query?: FindingQuery) =>
    ledger.findings({ ...query, from, to, state: 'open', limit: LIMITS.itemsPerPage });
  const all = await open();
  if (all.next === null) return all.items;
  const pages = await Promise.all(digestsIn(actions).map((actionDigest) => open({ actionDigest })));
  if (pages.some(({ next }) => next !== null)) throw new Error('one of these actions has too many to list');
  return pages.flatMap(({ items }) => items);
}

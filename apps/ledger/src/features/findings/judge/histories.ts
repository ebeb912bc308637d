import { LRUCache } from 'lru-cache';
import { ActionHistory, reduced } from '#audit';
import { Groups, isAction, unique } from '#rules';
import { slices } from '#sql';
import type { LogView } from '../../../core/index.js';
import type { ActionRecords, FollowUpEntry } from './action-records.js';
import { RECORDS_AT_ONCE, type Batch } from './batch.js';

const MAX_ENTRIES = 32_768;
/** A longer history counts as this long, so that others do not push it out at once, to be read again and again. */
const MAX_WEIGHT = MAX_ENTRIES / 8;

/** An action's history, with the log indexes of the entries that may have to be judged again as it grows. */
export class IndexedHistory extends ActionHistory {
  size = 1;
  /** By verifier. */
  readonly allows = new Groups<string, number>();
  readonly outcomes = new Groups<string, number>();

  override add(entry: FollowUpEntry): void {
    const { kind, record, index } = entry;
    super.add(kind === 'receipt' ? entry : reduced(entry));
    if (kind === 'outcome') this.outcomes.add(record.verifier, index);
    if (kind === 'receipt' && record.verdict === 'ALLOW') this.allows.add(record.verifier, index);
    this.size++;
  }
}

/**
 * The histories of the envelopes that were judged lately, as of the current batch. Anyone can add any number of entries
 * to one, so a history is read once and then kept up to date.
 */
export class Histories {
  private readonly cache = new LRUCache<string, IndexedHistory>({ maxSize: MAX_ENTRIES });

  constructor(private readonly records: ActionRecords) {}

  begin({ events }: Batch): void {
    for (const { entry } of events) {
      if (!isAction(entry.kind) || entry.kind === 'action-envelope') continue;
      const { actionDigest } = (entry as FollowUpEntry).record;
      const history = this.cache.get(actionDigest);
      if (!history) continue;
      history.add(entry as FollowUpEntry);
      this.keep(actionDigest, history);
    }
  }

  /** Gives a function from each of these envelopes' digests to its history. */
  async of(digests: readonly string[], log: LogView): Promise<(digest: string) => IndexedHistory> {
    const found = new Map(digests.map((digest) => [digest, this.cache.get(digest)]));
    const absent = unique(digests).filter((digest) => !found.get(digest));
    if (absent.length > 0) {
      const entriesOf = await this.records.find('action', absent, log);
      for (const digest of absent) found.set(digest, new IndexedHistory());
      for (const some of slices(absent.flatMap(entriesOf), RECORDS_AT_ONCE))
        for (const entry of (await this.records.read(some, log)).values())
          if (entry.kind !== 'action-envelope') found.get(entry.record.actionDigest)?.add(entry);
      for (const digest of absent) this.keep(digest, found.get(digest) as IndexedHistory);
    }
    return (digest) => found.get(digest) as IndexedHistory;
  }

  private keep(digest: string, history: IndexedHistory): void {
    // The cache takes a new size only with a new value.
    this.cache.delete(digest);
    this.cache.set(digest, history, { size: Math.min(MAX_WEIGHT, history.size) });
  }
}

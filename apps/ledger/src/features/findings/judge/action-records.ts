import { LRUCache } from 'lru-cache';
import { actionOf, type ReviewEntry, type VerifierEntry } from '#audit';
import { digestOfBytes } from '#hacp';
import { nonceOf } from '#kinds';
import { isAction, unique, type Action, type Entry } from '#rules';
import { slices } from '#sql';
import {
  lookupText,
  type ActionField,
  type ActionIndex,
  type LogView,
  type StoredEvent,
} from '../../../core/index.js';
import { eventsLeft, RECORDS_AT_ONCE } from './batch.js';

export type EnvelopeEntry = Entry & { kind: 'action-envelope'; digest: string };
export type ReceiptEntry = Entry & { kind: 'receipt' };
/** An entry that names an envelope by its digest. */
export type FollowUpEntry = VerifierEntry | ReviewEntry;

/** A Receipt with its envelope, if the log held that at some size. */
export interface LoggedAction extends Action {
  entry: ReceiptEntry;
  envelopeIndex?: number;
}

type Field = Extract<ActionField, 'digest' | 'action' | 'nonce'>;

const nothingFound = (): Record<Field, Map<string, number[]>> => ({
  digest: new Map(),
  action: new Map(),
  nonce: new Map(),
});

/** A term with more entries than this is not looked up ahead of need. */
const CROWDED = 64;

/** Reads the entries of actions, and finds those that belong together. It remembers what it has read lately. */
export class ActionRecords {
  private readonly entries = new LRUCache<number, EnvelopeEntry | FollowUpEntry>({
    maxSize: 4 * 1024 * 1024,
  });
  /** Look-ups in the log as it is at the end of the current run, by field and value. */
  private found = nothingFound();
  private readonly crowded = new LRUCache<string, true>({
    max: 4096,
    maxSize: 1024 * 1024,
    sizeCalculation: (_, key) => key.length,
  });

  constructor(
    readonly index: ActionIndex,
    private readonly pause: () => Promise<void>,
  ) {}

  /** Takes in a run of new entries, and looks up together what judging them would look up batch by batch. */
  async begin(events: readonly StoredEvent[], log: LogView): Promise<void> {
    await this.index.extendTo(log.size);
    this.found = nothingFound();
    const entries = events.filter(({ entry }) => isAction(entry.kind)).map((event) => this.remember(event));
    const envelopes = entries.filter((entry) => entry.kind === 'action-envelope');
    const named = entries.flatMap((entry) =>
      entry.kind === 'action-envelope' ? [] : entry.record.actionDigest,
    );
    for (const { digest, index } of envelopes) this.found.digest.set(digest, [index]);
    const ahead = (field: Field, values: string[]) =>
      this.find(
        field,
        values.filter((value) => !this.crowded.has(value)),
        log,
      );
    await ahead('digest', named);
    await ahead('action', [...envelopes.map(({ digest }) => digest), ...named]);
    await ahead(
      'nonce',
      envelopes.map(({ record }) => nonceOf(record)),
    );
  }

  /** Gives a function from each of these values to the entries in `log` that have it. */
  async find(field: Field, values: readonly string[], log: LogView): Promise<(value: string) => number[]> {
    if (this.found[field].size > 16_384) this.found[field] = new Map();
    const found = this.found[field];
    const absent = unique(values).filter((value) => !found.has(value));
    const terms = absent.map(lookupText);
    const indexes = absent.length > 0 ? await this.index.find(field, terms) : undefined;
    for (const [i, value] of absent.entries()) {
      const all = indexes?.of(terms[i] ?? '') ?? [];
      found.set(value, all);
      if (all.length > CROWDED) this.crowded.set(value, true);
    }
    return (value) => (found.get(value) ?? []).filter((index) => index < log.size);
  }

  /** Those of these entries that belong to actions. Ask for a few at a time. */
  async read(indexes: readonly number[], log: LogView): Promise<Map<number, EnvelopeEntry | FollowUpEntry>> {
    const read = new Map<number, EnvelopeEntry | FollowUpEntry>();
    const absent: number[] = [];
    for (const index of indexes) {
      const entry = this.entries.get(index);
      if (entry) read.set(index, entry);
      else absent.push(index);
    }
    for (const some of slices(unique(absent), RECORDS_AT_ONCE)) {
      for (const event of await eventsLeft(log, some))
        if (isAction(event.entry.kind)) read.set(event.entry.index, this.remember(event));
      await this.pause();
    }
    return read;
  }

  /** The Receipts and extension records among these entries, each with its envelope if `log` holds that. */
  async withEnvelopes(
    indexes: readonly number[],
    log: LogView,
  ): Promise<{ entry: FollowUpEntry; envelope?: EnvelopeEntry }[]> {
    const entries = [...(await this.read(indexes, log)).values()].filter(
      (entry) => entry.kind !== 'action-envelope',
    );
    const digests = entries.map(({ record }) => record.actionDigest);
    const withDigest = await this.find('digest', digests, log);
    const named = await this.read(digests.flatMap(withDigest), log);
    return entries.map((entry) => {
      // An entry may give the digest of any record, and only an envelope counts.
      const found = named.get(withDigest(entry.record.actionDigest)[0] ?? -1);
      return { entry, envelope: found?.kind === 'action-envelope' ? found : undefined };
    });
  }

  /** The same for the Receipts alone. */
  async actions(indexes: readonly number[], log: LogView): Promise<LoggedAction[]> {
    return (await this.withEnvelopes(indexes, log)).flatMap(({ entry, envelope }) =>
      entry.kind === 'receipt'
        ? Object.assign(actionOf(entry, envelope?.record), { entry, envelopeIndex: envelope?.index })
        : [],
    );
  }

  private remember({ entry, recordJson }: StoredEvent): EnvelopeEntry | FollowUpEntry {
    const known =
      entry.kind === 'action-envelope'
        ? Object.assign(entry, { digest: digestOfBytes(recordJson) })
        : (entry as FollowUpEntry);
    this.entries.set(entry.index, known, { size: recordJson.length });
    return known;
  }
}

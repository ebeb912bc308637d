import type { LedgerClient, LineResult } from '#client';
import {
  digestOf,
  type ActionOutcome,
  type AnyErrorCode,
  type ForeignRecord,
  type HacpRecord,
  type Receipt,
  type SignedRecord,
} from '#hacp';

const BATCH = 500;
/** The wait after a batch that was not full, so that a busy receiver does not make one request for each action. */
const LINGER_MS = 100;
const IDLE_MS = 1000;
const MAX_BACKOFF_MS = 10 * 60_000;

/** Refusals that an operator can cure, by registering a key or raising a limit. Any other holds for good. */
const CURABLE: AnyErrorCode[] = ['UNKNOWN_KEY', 'TOO_LARGE'];
/** An outcome that is refused for its key is not lost: the receiver signs it again once it has another. */
const ABOUT_THE_KEY: AnyErrorCode[] = ['KEY_COMPROMISED', 'KEY_NOT_ACTIVE', 'KEY_RETIRED', 'UNKNOWN_KEY'];
/** When a record that is refused for good is due. */
export const NEVER = Number.MAX_SAFE_INTEGER;

/** A DENY that starts with one of these says that the envelope is not its agent's. A policy's own codes never come first. */
const NOT_AUTHENTIC = [
  'ACTION_SIGNATURE_INVALID',
  'INVALID_PROOF',
  'VERSION_OR_TYPE_NOT_SUPPORTED',
  'ACTION_TIME_INVALID',
];

export interface OutboxItem {
  digest: string;
  json: string;
  attempts: number;
  /** Why the ledger last refused it. */
  refusal: string | null;
}

/** A record on its way into an outbox. */
export type NewOutboxItem = Pick<OutboxItem, 'digest' | 'json'>;

export const outboxItemOf = (record: object): NewOutboxItem => ({
  digest: digestOf(record),
  json: JSON.stringify(record),
});

/** Where an outbox keeps what it has not delivered. `ReceiverStore` is one. */
export interface OutboxStore {
  /** Resolves once all of the items are durable. */
  enqueue(items: readonly NewOutboxItem[]): Promise<void>;
  due(now: number, limit: number): Promise<OutboxItem[]>;
  remove(digests: readonly string[]): Promise<void>;
  postpone(digest: string, until: number, refusal: string): Promise<void>;
}

/**
 * Gets records to the ledger through outages and restarts. A record leaves only once the ledger has it. One that is
 * refused stays, with the cause. If that cause can be cured, it is tried again ever more slowly.
 *
 * @example
 * const outbox = new Outbox(store, ledger).start();
 * await outbox.add(envelope, receipt); // before answering the agent
 */
export class Outbox {
  private running?: Promise<void>;
  private stopped = false;
  private wake = (): void => undefined;
  private hasNewItems = false;

  constructor(
    private readonly store: OutboxStore,
    private readonly ledger: LedgerClient,
    private readonly onError: (error: unknown) => void = console.error,
    /** Gives the same outcome under another key, if there is one. */
    private readonly signAgain?: (outcome: ActionOutcome) => Promise<ActionOutcome | undefined>,
  ) {}

  /** An envelope is left out if the Receipt that comes with it denies it as forged, since the ledger would never take it. */
  async add(...records: (HacpRecord | ActionOutcome | ForeignRecord)[]): Promise<void> {
    const forged = records
      .filter((record): record is Receipt => record.type === 'receipt')
      .filter(({ verdict, reasonCodes: [first = ''] }) => verdict === 'DENY' && NOT_AUTHENTIC.includes(first))
      .map(({ actionDigest }) => actionDigest);
    await this.store.enqueue(records.map(outboxItemOf).filter(({ digest }) => !forged.includes(digest)));
    this.notify();
  }

  /** Says that the store has new items, so that they are sent without waiting for the next poll. */
  notify(): void {
    this.hasNewItems = true;
    this.wake();
  }

  start(): this {
    this.running ??= this.run();
    return this;
  }

  async stop(): Promise<void> {
    this.stopped = true;
    this.wake();
    await this.running;
  }

  /** Sends everything that is due. Several processes may do so at once: a record sent twice is logged once. */
  async flush(): Promise<void> {
    for (let more = true; more;) more = (await this.sendBatch()) > 0 && !this.stopped;
  }

  /** Sends one batch of what is due, and gives its size. */
  private async sendBatch(): Promise<number> {
    const items = await this.store.due(Date.now(), BATCH);
    if (items.length === 0) return 0;
    const results = await this.ledger.recordLines(items.map(({ json }) => json));
    // The ledger has had a record that it has since erased, and a copy must not outlive that.
    const isDelivered = (i: number) => results[i]?.index !== undefined || results[i]?.code === 'ERASED';
    await this.store.remove(items.filter((_, i) => isDelivered(i)).map(({ digest }) => digest));
    for (const [i, item] of items.entries())
      if (!isDelivered(i)) await this.keepRefused(item, results[i] ?? {});
    return items.length;
  }

  private async keepRefused(
    { digest, json, attempts }: OutboxItem,
    { id, code = '', detail, retry }: Partial<LineResult>,
  ): Promise<void> {
    const record = ABOUT_THE_KEY.includes(code) ? (JSON.parse(json) as SignedRecord) : undefined;
    const needsKey = record?.type === 'outcome';
    const renewed = needsKey && (await this.signAgain?.(record).catch(this.onError));
    if (renewed) {
      // A crash between these two leaves both, and only the first that is logged counts.
      await this.add(renewed);
      return this.store.remove([digest]);
    }
    const isFinal = !retry && !needsKey && !CURABLE.includes(code);
    const wait = retry ? IDLE_MS : Math.min(MAX_BACKOFF_MS, IDLE_MS * 2 ** attempts);
    await this.store.postpone(digest, isFinal ? NEVER : Date.now() + wait, `${code}: ${detail}`);
    if (attempts === 0 || isFinal)
      this.onError(
        new Error(`the ledger refused ${id ?? digest}, which stays in the outbox: ${code}: ${detail}`),
      );
  }

  private async run(): Promise<void> {
    for (let isFailing = false; !this.stopped;) {
      this.hasNewItems = false;
      let sent = 0;
      try {
        sent = await this.sendBatch();
        isFailing = false;
      } catch (error) {
        if (!isFailing) this.onError(error);
        isFailing = true;
      }
      if (isFailing) await this.pause(IDLE_MS);
      else if (sent === 0 && !this.hasNewItems) await this.pause(IDLE_MS, { untilAdded: true });
      else if (sent > 0 && sent < BATCH) await this.pause(LINGER_MS);
    }
  }

  /** `stop` ends any pause. */
  private pause(ms: number, { untilAdded = false } = {}): Promise<void> {
    return new Promise((resolve) => {
      if (this.stopped) return resolve();
      const timer = setTimeout(resolve, ms);
      this.wake = () => {
        if (!untilAdded && !this.stopped) return;
        clearTimeout(timer);
        resolve();
      };
    });
  }
}

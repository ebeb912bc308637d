import type { LedgerClient } from '#client';
import { digestOf, type HacpRecord } from '#hacp';

const BATCH = 100;
const IDLE_MS = 1000;
const MAX_BACKOFF_MS = 10 * 60_000;

export interface OutboxItem {
  digest: string;
  json: string;
  attempts: number;
  /** Why the ledger last refused it. */
  refusal: string | null;
}

/** Where an outbox keeps what it has not delivered. `ReceiverStore` is one. */
export interface OutboxStore {
  /** Resolves once all of the items are durable. */
  enqueue(items: readonly Pick<OutboxItem, 'digest' | 'json'>[]): Promise<void>;
  due(now: number, limit: number): Promise<OutboxItem[]>;
  remove(digests: readonly string[]): Promise<void>;
  postpone(digest: string, until: number, refusal: string): Promise<void>;
}

/**
 * Gets records to the ledger through outages and restarts. A record leaves only once the ledger has it. One that is
 * refused stays, and is tried again ever more slowly, since its key may yet be registered.
 *
 * @example
 * const outbox = new Outbox(store, ledger).start();
 * await outbox.add(envelope, receipt); // before answering the agent
 */
export class Outbox {
  private running?: Promise<void>;
  private stopped = false;
  private wake = (): void => undefined;
  private hasNews = false;

  constructor(
    private readonly store: OutboxStore,
    private readonly ledger: LedgerClient,
    private readonly onError: (error: unknown) => void = console.error,
  ) {}

  async add(...records: HacpRecord[]): Promise<void> {
    await this.store.enqueue(
      records.map((record) => ({ digest: digestOf(record), json: JSON.stringify(record) })),
    );
    this.hasNews = true;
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
    for (
      let items = await this.store.due(Date.now(), BATCH);
      items.length > 0;
      items = await this.store.due(Date.now(), BATCH)
    ) {
      const results = await this.ledger.recordLines(items.map(({ json }) => json));
      await this.store.remove(
        items.filter((_, i) => results[i]?.index !== undefined).map(({ digest }) => digest),
      );
      for (const [i, { digest, attempts }] of items.entries()) {
        const { index, id, code, detail, retry } = results[i] ?? {};
        if (index !== undefined) continue;
        await this.store.postpone(
          digest,
          Date.now() + (retry ? IDLE_MS : Math.min(MAX_BACKOFF_MS, IDLE_MS * 2 ** attempts)),
          `${code}: ${detail}`,
        );
        if (attempts === 0)
          this.onError(new Error(`the ledger refused ${id}, which stays in the outbox: ${code}: ${detail}`));
      }
      if (this.stopped) return;
    }
  }

  private async run(): Promise<void> {
    for (let isFailing = false; !this.stopped;) {
      this.hasNews = false;
      try {
        await this.flush();
        isFailing = false;
      } catch (error) {
        if (!isFailing) this.onError(error);
        isFailing = true;
      }
      if (this.stopped || (this.hasNews && !isFailing)) continue;
      await new Promise<void>((resolve) => {
        const timer = setTimeout(resolve, IDLE_MS);
        this.wake = () => {
          if (isFailing && !this.stopped) return;
          clearTimeout(timer);
          resolve();
        };
      });
    }
  }
}

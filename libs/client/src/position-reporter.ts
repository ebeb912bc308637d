import { MIRROR_HEADER, type FeedPosition } from '#api';
import { toBase64Url } from '#bytes';
import { digestOf, parseJson } from '#hacp';
import type { FeedItems } from './feed-items.js';
import { LedgerError, type Transport } from './transport.js';

const LOOK_EVERY_MS = 100;
const HEARTBEAT_MS = 15_000;
const RETRY_MS = 2000;
const TIMEOUT_MS = 5000;
/** Stopping a mirror waits no longer than this for the ledger. */
const STOP_TIMEOUT_MS = 1000;

interface ReporterOptions {
  name?: string;
  onError?: (error: unknown) => void;
}

/** Tells the ledger how much of the feed a mirror holds. A mirror's answers never depend on it. */
export class PositionReporter {
  private readonly secret = toBase64Url(crypto.getRandomValues(new Uint8Array(16)));
  /** For the mirror's reads of the feed, so that the ledger can tell them from those of a mirror that does not report. */
  readonly headers = { [MIRROR_HEADER]: this.secret };
  private isFailing = false;

  constructor(
    private readonly transport: Transport,
    private readonly items: FeedItems,
    private readonly options: ReporterOptions,
  ) {}

  /** Reports each new position, and the same one at intervals, until `signal` is aborted. Then it signs off. */
  async run(signal: AbortSignal, pause: (ms: number) => Promise<void>): Promise<void> {
    for (let reported = -1, due = 0; !signal.aborted; await pause(LOOK_EVERY_MS)) {
      const count = this.items.proven;
      if (count === reported && performance.now() < due) continue;
      try {
        await this.send({}, { timeoutMs: TIMEOUT_MS, signal });
        [reported, due, this.isFailing] = [count, performance.now() + HEARTBEAT_MS, false];
      } catch (error) {
        if (!signal.aborted) await pause(this.afterFailure(error));
      }
    }
    await this.send({ stopped: true }, { timeoutMs: STOP_TIMEOUT_MS }).catch(() => undefined);
  }

  private send(
    more: Pick<FeedPosition, 'stopped'>,
    call: { timeoutMs: number; signal?: AbortSignal },
  ): Promise<void> {
    const { proven: count, lastProven } = this.items;
    const json: FeedPosition = {
      mirror: this.secret,
      name: this.options.name?.slice(0, 200) || undefined,
      count,
      lastItem: lastProven === undefined ? undefined : digestOf(parseJson(lastProven)),
      ...more,
    };
    return this.transport.send('v1/feed/positions', { json, ...call }, () => Promise.resolve());
  }

  /** Gives the time to wait. An older ledger has no such route, which is no fault, and it may be upgraded later. */
  private afterFailure(error: unknown): number {
    const isOlderLedger = error instanceof LedgerError && error.status === 404;
    if (isOlderLedger) return HEARTBEAT_MS;
    if (!this.isFailing) this.options.onError?.(error);
    this.isFailing = true;
    return RETRY_MS;
  }
}

import type { Refusal } from '#hacp';
import type { LedgerRecord } from '#rules';
import type { State, StateTables } from '#storage';
import {
  completion,
  erasureProgress,
  type CompletionOptions,
  type ErasureProgress,
} from './erase/completion.js';
import { erase, type ErasureRequest } from './erase/erase.js';
import { areReadModelsReplaced } from './format/damage.js';
import type { Submission } from './format/submission.js';
import type { Confirmation, HeadTracker } from './head.js';
import { runSubscription, type Subscription } from './project/subscription.js';
import type { LoggedErasure } from './read-model/erased-rows.js';
import type { Sources } from './read-model/log-view.js';
import { readCheckpoints } from './read-model/progress.js';
import type { Appended, Sequencer } from './sequence/sequencer.js';
import type { KeyChain } from './sign/key-chain.js';
import type { Notary, StatementSigner } from './sign/notary.js';
import type { ConfirmedView, Snapshot } from './snapshot.js';

/** A lease's term. It is shorter where the freshness window is, so that mirrors stay open while another replica takes over. */
const MAX_LEASE_MS = 4000;
const MIN_LEASE_MS = 1000;

export interface LedgerParts {
  head: HeadTracker;
  sequencer: Sequencer;
  notary: Notary;
  sources: Sources;
  state: State;
}

/** All that a feature sees of the core: append, read, sign and subscribe. */
export class Ledger {
  /** Entry 0: the log's origin, first key and freshness window. */
  readonly record: LedgerRecord;
  readonly #parts: LedgerParts;
  readonly #views = new WeakSet<ConfirmedView>();

  constructor(parts: LedgerParts) {
    this.#parts = parts;
    this.record = parts.notary.record;
  }

  /** The ledger's public keys, as this replica last saw them. A snapshot has those of its own size. */
  get keys(): KeyChain {
    return this.#parts.notary.keys;
  }

  /** The ledger's time, which never runs backwards. */
  now(): number {
    return this.#parts.head.clock.now();
  }

  /**
   * Resolves once the record is durable and covered by a checkpoint, or with the reason why it is refused. Rejects if
   * the ledger cannot tell. An urgent record goes ahead of those that are waiting.
   */
  append(submission: Submission, { urgent = false } = {}): Promise<Appended | Refusal> {
    return this.#parts.sequencer.submit(submission, urgent);
  }

  /**
   * Answers from a view that holds every write acknowledged before the call, or not at all. With `forStatus`, it does
   * not wait for a batch that is still being acknowledged, unless that holds a revocation.
   */
  async read<T>(answer: (view: ConfirmedView) => T | Promise<T>, { forStatus = false } = {}): Promise<T> {
    const { head } = this.#parts;
    const attempt = async () => {
      const view = this.viewOf(await (forStatus ? head.confirmForStatus() : head.confirm()));
      this.#views.add(view);
      const result = await answer(view);
      await view.assertIntact();
      return result;
    };
    return attempt().catch((error: unknown) => {
      if (!areReadModelsReplaced(error)) throw error;
      // A rebuild that ended long ago is noticed only by the next read, which should not fail for it.
      head.distrust();
      return attempt();
    });
  }

  /**
   * The cheap form of `read`, for what is signed already: checkpoints, tiles and proofs. It gives the last checkpoint
   * that any replica has stored, or this replica's own if that has `minSize` entries. Nothing can be signed from it.
   */
  async readSigned(minSize = Infinity): Promise<Snapshot> {
    const latest = await this.#parts.head.latest();
    return latest.size >= minSize ? latest : this.#parts.head.lastSigned();
  }

  /** The checkpoints that were signed after the one at a size, oldest first. */
  readCheckpoints(after: number, limit: number): Promise<StateTables['checkpoints'][]> {
    return this.#parts.head.checkpoints.page(after, limit);
  }

  /** The notary, for statements about one view. */
  sign(view: ConfirmedView): StatementSigner {
    if (!this.#views.has(view)) throw new TypeError('only a view that read() gave can be signed for');
    return this.#parts.notary.signerFor(view);
  }

  /** Runs a subscription whenever this replica holds its lease, until `signal` is aborted. A failure is thrown. */
  subscribe<Cursor>(subscription: Subscription<Cursor>, signal: AbortSignal): Promise<void> {
    const termMs = Math.min(
      MAX_LEASE_MS,
      Math.max(MIN_LEASE_MS, (this.record.freshnessWindowSeconds * 1000) / 3),
    );
    return runSubscription(this.#parts.state, subscription, termMs, signal);
  }

  /** Logs the erasure of what `erasableUnder` found, and gives each entry once it is acknowledged. It throws a refusal. */
  erase(request: ErasureRequest): AsyncGenerator<LoggedErasure> {
    return erase(this, request);
  }

  /** The subscription that removes erased bodies from the stores. */
  completeErasures(signal: AbortSignal, options: CompletionOptions = {}): Promise<void> {
    return this.subscribe(
      completion(() => this.readSigned(), this.#parts.sources, options),
      signal,
    );
  }

  async erasureProgress(): Promise<ErasureProgress> {
    return erasureProgress(await this.readSigned(), this.#parts.state);
  }

  private viewOf({ snapshot, asOf, highWaterMark }: Confirmation): ConfirmedView {
    const { head, sources } = this.#parts;
    let checkedAt = sources.queries.count;
    return {
      snapshot,
      asOf,
      now: Math.max(asOf, highWaterMark),
      async assertIntact() {
        const { count } = sources.queries;
        if (count === checkedAt) return;
        try {
          snapshot.assertIntactAt(await readCheckpoints(sources.writable));
          checkedAt = count;
        } catch (error) {
          head.distrust();
          throw error;
        }
      },
      async raiseHighWaterMark(time) {
        if (time > highWaterMark) await head.checkpoints.raiseHighWaterMark(time);
      },
    };
  }
}

import { Refusal } from '#hacp';
import type { RotationStep } from '#rules';
import type { VerifySignature } from '#signature';
import type { VerifierKey } from '#tlog';
import { KeyHistory } from './key-history.js';

/** Where a verifier keeps the rotations that it has followed, so that a restart does not revive an ended key. */
export interface RotationStore {
  /** Every step that was saved, in any order. Their signatures are checked again. */
  load(): Promise<readonly unknown[]>;
  /** Adds these steps, and keeps all that it has. */
  save(steps: readonly RotationStep[]): Promise<void>;
}

export interface FollowerOptions {
  store?: RotationStore;
  /** Asks the ledger for its steps. */
  fetch?: () => Promise<readonly unknown[]>;
}

/** How long after one look for a rotation the same sign of it leads to another. */
const ASK_AGAIN_MS = 30_000;

/**
 * Keeps a `KeyHistory` up to date, and stored.
 *
 * @example
 * await ledger.trust.follower.catchUp();
 * console.log(ledger.trust.follower.history.keys.at(-1).text);
 */
export class KeyFollower {
  private known: KeyHistory;
  /** For each store, the history that it is known to hold. A store that has not been read has none. */
  private readonly stores = new Map<RotationStore, KeyHistory | undefined>();
  private isStored = true;
  private updates: Promise<unknown> = Promise.resolve();
  private fetches: Promise<unknown> = Promise.resolve();
  private nextFetch?: Promise<KeyHistory>;
  private readonly askedAt = new Map<string, number>();

  constructor(
    pins: readonly VerifierKey[],
    private readonly verify: VerifySignature,
    private readonly options: FollowerOptions = {},
  ) {
    this.known = new KeyHistory(pins);
    if (options.store) this.rememberIn(options.store);
  }

  /** What it knows now. `learn` first reads any store that is still unread. */
  get history(): KeyHistory {
    return this.known;
  }

  /** Reads a store before the next check, and saves to it from then on. Gives the function that lets go of it. */
  rememberIn(store: RotationStore): () => void {
    this.stores.set(store, undefined);
    this.isStored = false;
    return () => void this.stores.delete(store);
  }

  /** Follows these steps, and gives the history once every store holds it. */
  learn(steps: readonly unknown[] = []): Promise<KeyHistory> {
    if (steps.length === 0 && this.isStored) return Promise.resolve(this.known);
    const update = this.updates.then(() => this.update(steps));
    this.updates = update.catch(() => undefined);
    return update;
  }

  /** Asks the ledger. Concurrent callers share a request, but not one that has begun, since it could miss a new step. */
  catchUp(): Promise<KeyHistory> {
    const { fetch } = this.options;
    if (!fetch) return this.learn();
    if (this.nextFetch) return this.nextFetch;
    const next = this.fetches.then(async () => {
      this.nextFetch = undefined;
      return this.learn(await fetch());
    });
    this.fetches = next.catch(() => undefined);
    return (this.nextFetch = next);
  }

  /** Like `catchUp`, for a sign of a rotation in evidence that is good as it is. So a failure waits for a later try. */
  async lookInto(sign: string): Promise<KeyHistory> {
    if (Math.abs(Date.now() - (this.askedAt.get(sign) ?? 0)) >= ASK_AGAIN_MS) {
      this.askedAt.set(sign, Date.now());
      await this.catchUp().catch(() => undefined);
    }
    return this.learn();
  }

  private async update(steps: readonly unknown[]): Promise<KeyHistory> {
    const stores = [...this.stores];
    for (const [store, held] of stores) if (!held) await this.follow(await store.load().catch(storeFailed));
    await this.follow(steps);
    const { known } = this;
    for (const [store, held] of stores) {
      if (held !== known && known.steps.length > 0) await store.save(known.steps).catch(storeFailed);
      if (this.stores.has(store)) this.stores.set(store, known);
    }
    this.isStored = [...this.stores.values()].every((held) => held === this.known);
    return this.known;
  }

  private async follow(steps: readonly unknown[]): Promise<void> {
    const next = await this.known.follow(steps, this.verify);
    if (next !== this.known) [this.known, this.isStored] = [next, false];
  }
}

function storeFailed(cause: unknown): never {
  if (cause instanceof Refusal) throw cause;
  const why = cause instanceof Error ? cause.message : String(cause);
  throw new Refusal('STORE_UNAVAILABLE', `the store of the ledger's rotations cannot be used: ${why}`, {
    cause,
  });
}

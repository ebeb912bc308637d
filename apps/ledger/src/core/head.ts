import { Unavailable } from '#api';
import { equalBytes } from '#bytes';
import { afterPromises, withDeadline } from '#scheduling';
import type { State } from '#storage';
import { StoredTree, verifyConsistency, type TreeHead } from '#tlog';
import { checkCutoffEvents } from './erase/check-at-start.js';
import { rolledBack } from './format/damage.js';
import { decodeHeader, decodeLeaf } from './format/event.js';
import { sameRoots } from './format/trees.js';
import { CoreProjection, type CoreChange } from './project/core-projection.js';
import type { ProjectionRunner } from './project/projection.js';
import type { Sources } from './read-model/log-view.js';
import type { Progress } from './read-model/progress.js';
import { CheckpointStore } from './sign/checkpoint-store.js';
import type { Clock } from './sign/clock.js';
import type { Notary } from './sign/notary.js';
import { Snapshot } from './snapshot.js';

const CONFIRM_DEADLINE_MS = 5000;
/** A batch that is stored and has no checkpoint after this long is taken to have lost its writer. */
const IN_FLIGHT_MS = 1000;

/** Follows the event store's head, and has a checkpoint signed only for a tree that extends every one signed before. */
export class HeadTracker {
  readonly checkpoints: CheckpointStore;
  /** Told of each new snapshot. A listener must not throw. */
  readonly listeners = new Set<(snapshot: Snapshot) => void>();
  private readonly core: CoreProjection;
  /** The newest snapshot. Unset at start and after any failure, so that the next step checks everything afresh. */
  private trusted?: Snapshot;
  private highest?: TreeHead;
  private moving: Promise<unknown> = Promise.resolve();
  private runningRound: Promise<unknown> = Promise.resolve();
  private nextRound?: Promise<Confirmation>;
  private readonly signedSize = async () => (await this.checkpoints.last()).size;

  constructor(
    private readonly sources: Sources,
    state: State,
    private readonly notary: Notary,
    private readonly runners: ReadonlyMap<string, ProjectionRunner>,
    readonly clock: Clock,
  ) {
    this.core = new CoreProjection(sources, this.signedSize);
    this.checkpoints = new CheckpointStore(state);
  }

  /** Catches up however long it takes. For start-up. */
  async open(onProgress?: (done: number, total: number) => void): Promise<Snapshot> {
    const { size } = await this.sources.events.head();
    await this.core.projectTo(size, (done) => onProgress?.(done, size));
    await checkCutoffEvents(this.sources, this.signedSize);
    return (await this.toHead(await this.readHead())).snapshot;
  }

  /** The newest snapshot that this replica knows. It is signed, but others may have moved on. */
  async latest(): Promise<Snapshot> {
    return this.trusted ?? (await this.confirm()).snapshot;
  }

  /** The last checkpoint that any replica has stored. It covers every acknowledged write, and costs no read of the head. */
  async lastSigned(): Promise<Snapshot> {
    const [known, signed] = [await this.latest(), await this.checkpoints.last()];
    return equalBytes(signed.root, known.checkpoint.root) ? known : this.advance(known, signed.size);
  }

  /** A snapshot of the whole event store, as it was at some moment after the call. */
  async confirm(): Promise<Confirmation> {
    const confirmation = await this.confirmForStatus();
    return confirmation.snapshot.size >= confirmation.headSize
      ? confirmation
      : this.inTime(this.toHead(confirmation));
  }

  /**
   * Like `confirm`, but it does not wait for a batch that is still being acknowledged and holds no revocation.
   * Concurrent callers share one read of the head. None joins a read that has already begun, since it could miss a
   * write that was acknowledged before their request.
   */
  confirmForStatus(): Promise<Confirmation> {
    return (this.nextRound ??= this.startRound());
  }

  distrust(): void {
    this.trusted = undefined;
  }

  /** Takes in a batch that this replica has just stored on top of `base`. */
  appended(base: Snapshot, change: CoreChange): Promise<Snapshot> {
    return this.move(async () => {
      const projected = this.trusted === base ? await this.core.project(base.progress, change) : undefined;
      return (projected && (await this.sign(projected, base.size))) ?? this.catchUp(change.trees.log.size);
    });
  }

  private async startRound(): Promise<Confirmation> {
    await this.runningRound;
    await afterPromises();
    this.nextRound = undefined;
    const round = this.inTime(this.readHead());
    this.runningRound = round.catch(() => undefined);
    return round;
  }

  private inTime(work: Promise<Confirmation>): Promise<Confirmation> {
    return withDeadline(work, CONFIRM_DEADLINE_MS, "confirming the event store's head").catch(
      (error: unknown) => {
        this.distrust();
        throw error;
      },
    );
  }

  private async toHead(confirmation: Confirmation): Promise<Confirmation> {
    const { snapshot, headSize } = confirmation;
    return snapshot.size >= headSize
      ? confirmation
      : { ...confirmation, snapshot: await this.advance(snapshot, headSize) };
  }

  private async readHead(): Promise<Confirmation> {
    // The time comes first, so that whatever was acknowledged before `asOf` is in the head that is read afterwards.
    const asOf = this.clock.now();
    const [known, highest] = [this.trusted, this.highest?.size ?? 0];
    const { events } = this.sources;
    const [signed, first] = await Promise.all([this.checkpoints.last(), events.head()]);
    const promised = Math.max(signed.size, highest);
    // A checkpoint may have been signed between the two reads. Only a head read after it shows that entries are lost.
    const head = first.size < promised ? await events.head() : first;
    if (!head.last || head.size < promised) throw rolledBack(head.size, promised);

    const confirmed = (snapshot: Snapshot) => ({
      snapshot,
      asOf,
      headSize: head.size,
      highWaterMark: signed.highWaterMark,
    });

    const { seal: roots } = decodeHeader(head.last, head.size - 1);
    const isLastSigned = known && equalBytes(signed.root, known.checkpoint.root);
    if (isLastSigned && known.size === head.size && sameRoots(roots, known.roots)) return confirmed(known);

    // Entries past the last checkpoint are not acknowledged yet. That alone is not relied on, since the state could have
    // been rolled back: the event store itself must show that none of them is a revocation or changes the ledger's key.
    const isInFlight =
      known &&
      head.size > promised &&
      asOf - Date.parse(decodeLeaf(head.last, head.size - 1).recordedAt) < IN_FLIGHT_MS;
    if (isInFlight) {
      const snapshot = isLastSigned ? known : await this.advance(known, signed.size);
      const { feedRoot, ledgerKey } = snapshot.roots;
      if (snapshot.size < head.size && feedRoot === roots?.feedRoot && ledgerKey === roots.ledgerKey)
        return confirmed(snapshot);
    }
    return confirmed(await this.advance(known, head.size));
  }

  /** Moves on from `known` to at least `size`. A step that was already under way may have got there. */
  private advance(known: Snapshot | undefined, size: number): Promise<Snapshot> {
    return this.move(async () => {
      const { trusted } = this;
      return known && trusted && trusted.size > known.size && trusted.size >= size
        ? trusted
        : this.catchUp(size);
    });
  }

  private async catchUp(size: number): Promise<Snapshot> {
    for (;;) {
      const [signed, stored] = await Promise.all([this.checkpoints.last(), this.core.progress()]);
      const wanted = Math.max(size, signed.size, this.highest?.size ?? 0);
      const progress = stored.trees.log.size >= wanted ? stored : await this.core.projectTo(wanted);
      const checks = await Promise.allSettled([
        this.checkAgainstStore(progress),
        ...[signed, this.highest].flatMap((earlier) =>
          earlier?.size ? this.checkExtends(earlier, progress) : [],
        ),
      ]);
      // They run side by side to save round trips. The first in this order names the cause best.
      for (const check of checks) if (check.status === 'rejected') throw check.reason;
      const snapshot = await this.sign(progress, signed.size);
      if (snapshot) return snapshot;
    }
  }

  private async checkAgainstStore({ trees }: Progress): Promise<void> {
    const index = trees.log.size - 1;
    const [last = new Uint8Array()] = await this.sources.events.read([index]);
    if (sameRoots(decodeHeader(last, index).seal, trees.roots())) return;
    throw new Unavailable(
      'LOG_DIVERGED',
      `the event store and the read models disagree at size ${index + 1}; if the event store is sound, run hacp-ledger rebuild`,
    );
  }

  private async checkExtends(earlier: TreeHead, { trees: { log } }: Progress): Promise<void> {
    const proof = await new StoredTree(log.size, this.sources.nodes.read).consistencyProof(earlier.size);
    if (verifyConsistency(earlier, { size: log.size, root: log.root() }, proof)) return;
    throw new Unavailable(
      'LOG_DIVERGED',
      `the event store holds another history than was signed at size ${earlier.size}`,
    );
  }

  /** Signs a tree that is known to extend the checkpoint at `previous`, unless that is no longer the last. */
  private async sign(progress: Progress, previous: number): Promise<Snapshot | undefined> {
    const { log } = progress.trees;
    const { checkpoint, keys } = await this.notary.checkpoint(progress.trees);
    // A crash before this is stored leaves entries that no checkpoint covers yet. The next start signs for them.
    if (log.size > previous && !(await this.checkpoints.extend(previous, checkpoint, this.clock.now())))
      return undefined;
    this.highest = checkpoint;
    const snapshot = (this.trusted = new Snapshot(progress, checkpoint, keys, this.sources, this.runners));
    for (const listener of this.listeners) listener(snapshot);
    return snapshot;
  }

  /** Runs one step at a time. */
  private move(step: () => Promise<Snapshot>): Promise<Snapshot> {
    const result = this.moving.then(step);
    this.moving = result.catch(() => this.distrust());
    return result;
  }
}

/** The result of one read of the head. */
export interface Confirmation {
  snapshot: Snapshot;
  asOf: number;
  /** Entries in the event store. */
  headSize: number;
  highWaterMark: number;
}

import { toBase64 } from '#bytes';
import { StoredTree, type Checkpoint, type Hash, type ReadNodes } from '#tlog';
import { readModelsReplaced } from './format/damage.js';
import { withBody, type ErasedEvent } from './format/erased.js';
import type { BatchRoots, StoredEvent } from './format/event.js';
import type { ProjectionRunner } from './project/projection.js';
import { ActionIndex } from './read-model/action-index.js';
import { readFeedItems } from './read-model/feed-items.js';
import { SEARCH } from './read-model/fields.js';
import { FindingIndex } from './read-model/finding-index.js';
import { FindingWriter } from './read-model/finding-writer.js';
import { LogView, type Sources } from './read-model/log-view.js';
import type { Checkpoints, Progress } from './read-model/progress.js';
import { SearchIndex } from './read-model/search-index.js';
import type { KeyChain } from './sign/key-chain.js';

export interface ProvenEvent extends StoredEvent {
  inclusion: string[];
}

/** The log at one signed checkpoint. */
export class Snapshot extends LogView {
  readonly roots: BatchRoots;
  readonly feedCount: number;
  /** The projections that someone has waited for, and those that are known to hold all of this snapshot. */
  private readonly awaited = new Map<string, Promise<void>>();
  private readonly caughtUp = new Set<string>();

  constructor(
    readonly progress: Progress,
    readonly checkpoint: Checkpoint,
    readonly keys: KeyChain,
    sources: Sources,
    private readonly runners: ReadonlyMap<string, ProjectionRunner>,
  ) {
    super(checkpoint.size, sources, progress.trees.erasure);
    this.roots = progress.trees.roots();
    this.feedCount = progress.trees.feed.size;
  }

  /** The search projection, once it holds all of this snapshot. */
  async search(): Promise<SearchIndex> {
    await this.projected(SEARCH);
    return new SearchIndex(this.sources.db, this.size);
  }

  /** The log as it was at an earlier size. */
  upTo(size: number): LogView {
    return new LogView(Math.min(size, this.size), this.sources);
  }

  /** The findings. They follow the log at their own pace, so they may lag this snapshot or be ahead of it. */
  get findings(): FindingIndex {
    return new FindingIndex(this.sources.db);
  }

  /** What the replica that judges the log needs besides. Both serve later snapshots too, until the read models are replaced. */
  forJudging(pause: () => Promise<void>): { writer: FindingWriter; actions: ActionIndex } {
    const { writable } = this.sources;
    return { writer: new FindingWriter(writable, pause), actions: new ActionIndex(writable, pause) };
  }

  /** Throws unless read models with these checkpoints hold every row that this snapshot may have looked for. */
  assertIntactAt({ generation, core, erasure, others }: Checkpoints): void {
    const hasGoneBack = [...others].some(([name, size]) => this.caughtUp.has(name) && size < this.size);
    // A log with no erasure is read without looking for what stands in for erased rows.
    const isFirstErasure = erasure > 0 && this.erasures.last === 0;
    if (generation !== this.progress.generation || core < this.size || hasGoneBack || isFirstErasure)
      throw readModelsReplaced();
  }

  /** Waits until a projection holds all of this snapshot. */
  private async projected(name: string): Promise<void> {
    const waiting = this.awaited.get(name) ?? this.runners.get(name)?.catchUp(this.progress);
    if (!waiting) throw new RangeError(`there is no projection ${name}`);
    this.awaited.set(name, waiting);
    try {
      await waiting;
      this.caughtUp.add(name);
    } catch (error) {
      this.awaited.delete(name);
      throw error;
    }
  }

  /** It throws `ERASED` if one is erased. */
  async provenEvents(indexes: readonly number[]): Promise<ProvenEvent[]> {
    return (await this.provenOrErased(indexes)).map(withBody);
  }

  async provenOrErased(
    indexes: readonly number[],
  ): Promise<(ProvenEvent | (ErasedEvent & { inclusion: string[] }))[]> {
    const events = await this.eventsOrErased(indexes);
    const proofs = await this.inclusionProofs(indexes);
    return events.map((event, i) => Object.assign(event, { inclusion: proofs[i] ?? [] }));
  }

  /** The Co-Op entries that the Decisions at these indexes name as their evidence. */
  async coopEvidenceOf(indexes: readonly number[]): Promise<number[]> {
    const digests = (await this.events(indexes)).flatMap(({ entry }) =>
      entry.kind === 'decision' ? entry.record.evidence.map(({ digest }) => digest) : [],
    );
    return [...(await this.facts.mentioning('coop', digests)).values()].flat();
  }

  /** Feed items as canonical JSON, from the `seq` `from` on. The page ends soon after `maxBytes`. */
  feedItems(from: number, maxBytes?: number): Promise<string[]> {
    return readFeedItems(this.sources.db, from, this.feedCount, maxBytes);
  }

  async inclusionProofs(indexes: readonly number[]): Promise<string[][]> {
    const proofs = await new StoredTree(this.size, this.readNodes).inclusionProofs(indexes);
    // Proofs of neighbouring entries share most of their hashes.
    const texts = new Map<Hash, string>();
    const textOf = (hash: Hash): string => {
      const text = texts.get(hash) ?? toBase64(hash);
      texts.set(hash, text);
      return text;
    };
    return proofs.map((proof) => proof.map(textOf));
  }

  /** The proof that the tree at size `to` extends the one at size `from`. */
  consistencyProof(from: number, to: number): Promise<Uint8Array[]> {
    return new StoredTree(to, this.readNodes).consistencyProof(from);
  }

  /** The hashes of stored nodes. */
  get readNodes(): ReadNodes {
    return this.sources.nodes.read;
  }
}

/**
 * The log as it was confirmed to be: it holds everything that any replica acknowledged before `asOf`. Only
 * `Ledger.read` hands one out, and the notary signs for nothing else.
 */
export interface ConfirmedView {
  snapshot: Snapshot;
  asOf: number;
  /** The time to judge by: `asOf`, or later if some replica has already reported a later revocation as in force. */
  now: number;
  /** Throws if the read models were emptied or restored since. A missing row could then have passed for "not revoked". */
  assertIntact(): Promise<void>;
  /** Call before reporting a scheduled revocation as in force, so that no clock on any replica can take that back. */
  raiseHighWaterMark(time: number): Promise<void>;
}

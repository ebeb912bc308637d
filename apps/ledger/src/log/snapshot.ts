import { equalBytes, toBase64 } from '#bytes';
import type { EventStore, ReadModels } from '#storage';
import { StoredTree, type Checkpoint } from '#tlog';
import { decodeEvent, type Seal, type StoredEvent } from './event.js';
import { Facts, type LinkCache } from './facts.js';
import type { Progress } from './projector.js';
import type { TreeNodes } from './tree-nodes.js';
import { corrupt } from './unavailable.js';

export interface Sources {
  events: EventStore;
  db: ReadModels;
  nodes: TreeNodes;
  links: LinkCache;
}

export interface ProvenEvent extends StoredEvent {
  inclusion: string[];
}

/** The log at one signed size. What it answers never changes, and it holds no transaction open. */
export class Snapshot {
  readonly size: number;
  readonly seal: Seal;
  readonly tree: StoredTree;
  readonly facts: Facts;
  readonly db: ReadModels;

  constructor(
    readonly progress: Progress,
    readonly checkpoint: Checkpoint,
    private readonly sources: Sources,
  ) {
    this.size = checkpoint.size;
    this.seal = progress.trees.seal();
    this.tree = new StoredTree(this.size, sources.nodes.read);
    this.facts = new Facts(sources.db, this.size, sources.links);
    this.db = sources.db;
  }

  /** Events from the event store, each checked against the tree, so that damage is never served. */
  async events(indexes: readonly number[]): Promise<StoredEvent[]> {
    const stored = await this.sources.events.read(indexes);
    const leaves = await this.sources.nodes.read(indexes.map((last) => ({ level: 0, last })));
    return indexes.map((index, i) => {
      const event = decodeEvent(stored[i] ?? new Uint8Array(), index);
      if (!equalBytes(event.leafHash, leaves[i] ?? new Uint8Array()))
        throw corrupt(index, 'is not the one in the tree');
      return event;
    });
  }

  async provenEvents(indexes: readonly number[]): Promise<ProvenEvent[]> {
    const events = await this.events(indexes);
    const proofs = await this.inclusionProofs(indexes);
    return events.map((event, i) => ({ ...event, inclusion: proofs[i] ?? [] }));
  }

  /** The Co-Op entries that the Decisions at these indexes name as their evidence. */
  async coopEvidenceOf(indexes: readonly number[]): Promise<number[]> {
    const digests = (await this.events(indexes)).flatMap(({ entry }) =>
      entry.kind === 'decision' ? entry.record.evidence.map(({ digest }) => digest) : [],
    );
    return [...(await this.facts.mentioning('coop', digests)).values()].flat();
  }

  async inclusionProofs(indexes: readonly number[]): Promise<string[][]> {
    return (await this.tree.inclusionProofs(indexes)).map((proof) => proof.map(toBase64));
  }

  /** The proof that the tree at size `to` extends the one at size `from`. */
  consistencyProof(from: number, to: number): Promise<Uint8Array[]> {
    return new StoredTree(to, this.sources.nodes.read).consistencyProof(from);
  }

  /** The hashes of stored nodes, for tiles. */
  get readNodes(): TreeNodes['read'] {
    return this.sources.nodes.read;
  }
}

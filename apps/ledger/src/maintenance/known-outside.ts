import { equalBytes } from '#bytes';
import { verifySignature } from '#ed25519';
import { Refusal } from '#hacp';
import type { EventStore } from '#storage';
import {
  openCheckpoint,
  StoredTree,
  type Checkpoint,
  type Hash,
  type ReadNodes,
  type VerifierKey,
} from '#tlog';
import { indexOfEvent } from '../core/format/erased.js';
import { readBatches, replay } from '../core/format/replay.js';
import { Trees } from '../core/format/trees.js';
import { addCheckpoint, type WitnessAddress } from '../features/transparency/index.js';

/** A checkpoint that somebody holds, and whether a copy of the log contains the tree that it names. */
export interface Sighting {
  holder: string;
  size: number;
  reached: boolean;
}

/** A signed checkpoint, and where it came from. */
export interface HeldCheckpoint {
  holder: string;
  note: string;
}

/** Holds a copy of a log against what others have seen of that log. */
export class Comparison {
  constructor(
    private readonly events: EventStore,
    private readonly size: number,
  ) {}

  async withCheckpoint({ holder, note }: HeldCheckpoint, keys: readonly VerifierKey[]): Promise<Sighting> {
    const { size, root } = await openCheckpoint(note, keys, verifySignature).catch(({ message }: Error) => {
      throw new Refusal(
        'CHECKPOINT_REFUSED',
        `${holder} holds no checkpoint of ${keys[0]?.name}: ${message}`,
      );
    });
    return { holder, size, reached: size <= this.size && equalBytes(root, await this.treeAt(size).root()) };
  }

  /** `head` is the copy's own checkpoint. Gives nothing for a witness that has never seen the log. */
  async withWitness(witness: WitnessAddress, head: Checkpoint): Promise<Sighting | undefined> {
    const holder = `the witness ${witness.key.name}`;
    const ask = (old: number, proof: Hash[]) =>
      addCheckpoint(witness, old, proof, head.note).catch(({ message }: Error) => {
        throw new Refusal('WITNESS_FAILED', `${holder} cannot vouch for the backup: ${message}`);
      });
    const answer = await ask(this.size, []);
    if ('line' in answer) return { holder, size: this.size, reached: true };
    const size = answer.held;
    if (size === 0) return undefined;
    const reached =
      size < this.size && 'line' in (await ask(size, await this.treeAt(this.size).consistencyProof(size)));
    return { holder, size, reached };
  }

  private treeAt(size: number): StoredTree {
    return new StoredTree(size, this.scan);
  }

  /** A backup has no read models, so nodes come from one pass over its events. */
  private readonly scan: ReadNodes = async (wanted) => {
    const completed = new Map(wanted.map(({ last }) => [last, [] as Hash[]]));
    const end = Math.max(-1, ...completed.keys()) + 1;
    for (const trees = new Trees(); trees.log.size < end;) {
      replay(trees, await readBatches(this.events, trees.log.size, this.size), (event, nodes) =>
        completed.get(indexOfEvent(event))?.push(...nodes),
      );
    }
    return wanted.map(({ level, last }) => completed.get(last)?.[level] ?? new Uint8Array());
  };
}

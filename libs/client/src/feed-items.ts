import { cutoffsByKey, KeyIndex, PackedJson, type Cutoff, type CutoffsAt } from '#rules';
import { Frontier, leafHash } from '#tlog';
import { BloomFilter, bloomHash } from './bloom-filter.js';

/** A feed item, ready to be stored. */
export interface HeldItem {
  /** Its canonical JSON. */
  json: string;
  /** Its `targetOf` and `cutoffKeyOf`. Both are empty for an item that this release cannot read. */
  target: string;
  key: string;
}

/**
 * The feed's items from the first on, with no gap, so that an item's position is its `seq`. The first `proven` of them
 * are covered by a signed root. They are kept as packed JSON, and parsed only when a look-up finds them.
 */
export class FeedItems {
  private readonly texts = new PackedJson();
  private readonly keys = new KeyIndex();
  private readonly targets = new BloomFilter();
  private provenTree = new Frontier();
  /** The tree of all items. It grows as they arrive, so that a statement seldom leaves a long run to be hashed at once. */
  private tree = new Frontier();

  readonly provenAt = this.lookUp((seq) => seq < this.proven);
  readonly unprovenAt = this.lookUp((seq) => seq >= this.proven);

  get size(): number {
    return this.tree.size;
  }

  get proven(): number {
    return this.provenTree.size;
  }

  /** The canonical JSON of the last proven item. */
  get lastProven(): string | undefined {
    return this.proven > 0 ? this.texts.at(this.proven - 1) : undefined;
  }

  append({ json, target, key }: HeldItem): void {
    this.tree.append(leafHash(json));
    this.texts.push(json);
    this.keys.add(key);
    this.targets.add(bloomHash(target));
  }

  /** False only if no item, proven or not, is aimed at any of the targets that have these `bloomHash`es. */
  mayMention(hashes: readonly number[]): boolean {
    return hashes.some((hash) => this.targets.mayHold(hash));
  }

  /** Marks the first `count` items as proven if `isSigned` accepts their root, and says whether it did. */
  prove(count: number, isSigned: (root: Uint8Array) => boolean): boolean {
    const tree = (count === this.size ? this.tree : this.provenTree).copy();
    while (tree.size < count) tree.append(leafHash(this.texts.at(tree.size)));
    if (!isSigned(tree.root())) return false;
    this.provenTree = tree;
    return true;
  }

  /** Their targets stay in the Bloom filter, where they cost a look-up and change no answer. */
  dropUnproven(): void {
    this.tree = this.provenTree.copy();
    this.texts.truncate(this.proven);
    this.keys.truncate(this.proven);
  }

  private lookUp(isWanted: (seq: number) => boolean): CutoffsAt {
    const find = cutoffsByKey((key) =>
      this.keys
        .positionsOf(key)
        .filter(isWanted)
        .map((seq) => JSON.parse(this.texts.at(seq)) as Cutoff),
    );
    return (target, revokers) => (this.targets.mayHold(bloomHash(target)) ? find(target, revokers) : []);
  }
}

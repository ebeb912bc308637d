import { recordJsonIn, type Leaf } from '#evidence';
import { canonicalJson } from '#hacp';
import { definitionOf } from '#kinds';
import { cutoffOf, feedItemOf, isAction, isExtension, type Standing } from '#rules';
import { leafHash, type Hash } from '#tlog';
import { decodeEvent, encodeEvent, entryOf, isPlain } from '../format/event.js';
import type { Submission } from '../format/submission.js';
import type { Trees } from '../format/trees.js';
import type { ProjectedEvent } from '../project/rows.js';

/** The events of one append, built on a copy of the trees. */
export class Batch {
  readonly trees: Trees;
  private weight = 0;
  private readonly drafts: Draft[] = [];

  constructor(
    base: Trees,
    readonly recordedAt: string,
    private readonly capacity = Infinity,
  ) {
    this.trees = base.copy();
  }

  get nextIndex(): number {
    return this.trees.log.size;
  }

  /** Whether the store would still take the batch with this added. The first entry always goes in. */
  hasRoomFor(submission: Submission): boolean {
    return this.drafts.length === 0 || this.weight + weightOf(submission) <= this.capacity;
  }

  /** The index of its last reservation, outcome or review. */
  get lastExtension(): number | undefined {
    return this.drafts.findLast(({ event }) => isExtension(event.entry))?.event.entry.index;
  }

  /** `envelope` is the index of a reservation's envelope. */
  add(submission: Submission, standing: Standing = 'effective', envelope?: number): Leaf {
    const { content, bodyJson, bodyDigest, recordDigest, encrypted } = submission;
    const { recordedAt } = this;
    const leaf: Leaf = { v: 1, kind: content.kind, digest: bodyDigest, recordedAt };
    const leafJson = canonicalJson(leaf);
    const entry = entryOf(content, this.nextIndex, leaf);
    const cutoff = cutoffOf(entry);
    const feed = cutoff && feedItemOf(cutoff, this.trees.feed.size, standing);
    this.weight += weightOf(submission);
    this.drafts.push({
      event: {
        entry,
        leaf,
        recordDigest,
        recordJson: recordJsonIn(bodyJson),
        header: {
          v: 1,
          coop: encrypted?.header,
          envelope: envelope === entry.index - 1 ? undefined : envelope,
          feed,
        },
      },
      leafJson,
      body: encrypted?.ciphertext ?? bodyJson,
      completedNodes: this.trees.append(leafHash(leafJson), feed, leaf.kind),
    });
    return leaf;
  }

  /** Closes the batch, and gives its events as they are stored. */
  events(): Uint8Array[] {
    const last = this.drafts.at(-1);
    if (last) last.event.header.seal = this.trees.roots();
    return this.drafts.map(({ event, leafJson, body }) => encodeEvent(event.header, leafJson, body));
  }

  /**
   * What the rows are made from. An event with more in its header than a version is read back from its bytes, as every
   * other replica will read it, so that one that could not be read is never appended.
   */
  *projected(stored: readonly Uint8Array[]): Generator<[ProjectedEvent, Hash[]]> {
    for (const [i, { event, completedNodes }] of this.drafts.entries()) {
      const bytes = !isPlain(event.header) && stored[i];
      yield [bytes ? decodeEvent(bytes, event.entry.index) : event, completedNodes];
    }
  }
}

interface Draft {
  event: ProjectedEvent;
  leafJson: string;
  body: string | Uint8Array;
  completedNodes: Hash[];
}

/** What one row of the read models counts as, so that a batch of long lists holds up other writes no longer than any other. */
const ROW_WEIGHT = 128;

/** At least the size of the submission's event. A feed item repeats some of its record. */
export function weightOf({ content, bodyJson, encrypted, reserves }: Submission): number {
  // Deciding a reservation reads its chain, so a large one leaves less room for others.
  if (reserves)
    return Buffer.byteLength(bodyJson) + 700 + weightOf(reserves.envelope) + reserves.authorityBytes / 4;
  if (encrypted) {
    const { ciphertext, header } = encrypted;
    return ciphertext.length + 700 + ROW_WEIGHT * header.interactions.length + JSON.stringify(header).length;
  }
  const { mentions = [], supersedes = [] } = definitionOf(content).indexed(content.record);
  const copies = isAction(content.kind) ? 1 : 2;
  return copies * Buffer.byteLength(bodyJson) + 700 + ROW_WEIGHT * (mentions.length + supersedes.length);
}

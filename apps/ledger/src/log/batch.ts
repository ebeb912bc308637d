import type { Leaf } from '#evidence';
import { canonicalJson } from '#hacp';
import { cutoffOf, feedItemOf, type Standing } from '#rules';
import { leafHash } from '#tlog';
import { encodeEvent, type Header } from './event.js';
import type { Submission } from './submission.js';
import type { Trees } from './trees.js';

/** The events of one append, built on a copy of the trees. */
export class Batch {
  private readonly trees: Trees;
  private readonly drafts: { header: Header; leafJson: string; body: string | Uint8Array }[] = [];

  constructor(
    base: Trees,
    private readonly recordedAt: string,
  ) {
    this.trees = base.copy();
  }

  get nextIndex(): number {
    return this.trees.log.size;
  }

  add({ content, bodyJson, bodyDigest, encrypted }: Submission, standing: Standing = 'effective'): Leaf {
    const { recordedAt } = this;
    const leaf: Leaf = { v: 1, kind: content.kind, digest: bodyDigest, recordedAt };
    const leafJson = canonicalJson(leaf);
    const cutoff = cutoffOf({ ...content, index: this.nextIndex, recordedAt });
    const feed = cutoff && feedItemOf(cutoff, this.trees.feed.size, standing);
    this.trees.append(leafHash(leafJson), feed);
    this.drafts.push({
      header: { v: 1, coop: encrypted?.header, feed },
      leafJson,
      body: encrypted?.ciphertext ?? bodyJson,
    });
    return leaf;
  }

  events(): Uint8Array[] {
    const last = this.drafts.at(-1);
    if (last) last.header.seal = this.trees.seal();
    return this.drafts.map(({ header, leafJson, body }) => encodeEvent(header, leafJson, body));
  }
}

/** At least the size of the submission's event. A feed item repeats some of its record. */
export function weightOf({ content, bodyJson, encrypted }: Submission): number {
  if (encrypted) return encrypted.ciphertext.length + JSON.stringify(encrypted.header).length + 700;
  const copies = content.kind === 'receipt' || content.kind === 'action-envelope' ? 1 : 2;
  return copies * Buffer.byteLength(bodyJson) + 700;
}

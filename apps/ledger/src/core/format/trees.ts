import { toBase64 } from '#bytes';
import { canonicalJson } from '#hacp';
import type { FeedItem } from '#rules';
import { Frontier, leafHash, type Hash } from '#tlog';
import type { BatchRoots } from './event.js';

/** The right edges of the log's tree and of the feed's, which grow together. */
export class Trees {
  constructor(
    readonly log = new Frontier(),
    readonly feed = new Frontier(),
    /** The index of the last `ledger-key` entry, or 0 while the key is that of entry 0. */
    public ledgerKey = 0,
    /** The index of the last `erasure` entry, or 0. */
    public erasure = 0,
  ) {}

  /** Adds an entry. Returns the nodes of the log's tree that it completes. */
  append(leaf: Hash, item: FeedItem | undefined, kind: string): Hash[] {
    if (kind === 'ledger-key') this.ledgerKey = this.log.size;
    if (kind === 'erasure') this.erasure = this.log.size;
    if (item) this.feed.append(leafHash(canonicalJson(item)));
    return this.log.append(leaf);
  }

  roots(): BatchRoots {
    const roots = { root: toBase64(this.log.root()), feedRoot: toBase64(this.feed.root()) };
    const { ledgerKey, erasure } = this;
    return { ...roots, ...(ledgerKey > 0 && { ledgerKey }), ...(erasure > 0 && { erasure }) };
  }

  copy(): Trees {
    return new Trees(this.log.copy(), this.feed.copy(), this.ledgerKey, this.erasure);
  }
}

export const sameRoots = (a: BatchRoots | undefined, b: BatchRoots): boolean =>
  a?.root === b.root && a.feedRoot === b.feedRoot && a.ledgerKey === b.ledgerKey && a.erasure === b.erasure;

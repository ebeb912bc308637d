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
  ) {}

  /** Adds an entry. Returns the nodes of the log's tree that it completes. */
  append(leaf: Hash, item: FeedItem | undefined): Hash[] {
    if (item) this.feed.append(leafHash(canonicalJson(item)));
    return this.log.append(leaf);
  }

  roots(): BatchRoots {
    return { root: toBase64(this.log.root()), feedRoot: toBase64(this.feed.root()) };
  }

  copy(): Trees {
    return new Trees(this.log.copy(), this.feed.copy());
  }
}

export const sameRoots = (a: BatchRoots | undefined, b: BatchRoots): boolean =>
  a?.root === b.root && a.feedRoot === b.feedRoot;

import { equalBytes } from '#bytes';
import type { Entry, LinkedEvidence } from '#rules';
import type { Hash, TreeHead } from '#tlog';
import { ActionOmissions } from './action-omissions.js';
import type { BundleListener } from './bundle-audit.js';
import type { BundleFacts } from './bundle-facts.js';
import type { EntryLine } from './bundle-format.js';
import type { BundleHoldings } from './bundle-holdings.js';
import type { ActionLine } from './bundle-order.js';
import { firstKeyOf } from './bundle-pair.js';
import type { BundleSummary, Fault } from './bundle-report.js';
import { ErasureComparison } from './erasure-comparison.js';
import { rootUpTo } from './leaf-proof.js';
import { LogPrefix } from './log-prefix.js';
import { Omissions, undisclosedCoop } from './omissions.js';

const MAX_DESCRIBED = 10;
/** Far more than a write takes, or than the clocks of two replicas differ. */
const MAX_UNSEEN_MS = 5 * 60_000;

interface Checkers {
  omissions: Omissions;
  actions: ActionOmissions;
}

/**
 * Listens to a bundle of the whole log, and compares a filtered bundle with it. Entries that were logged after the
 * filtered one was made are ignored, since no ledger could have put them in.
 */
export class WholeLogComparison implements BundleListener {
  readonly erasures: ErasureComparison;
  private readonly entries: Entry[] = [];
  private checkers?: Checkers;
  private lastSharedLine?: EntryLine;
  private firstLaterAt?: string;
  private earlierRoot?: Hash;
  private cited: LinkedEvidence[] = [];

  constructor(
    private readonly filtered: BundleSummary,
    private readonly holdings: BundleHoldings,
  ) {
    this.erasures = new ErasureComparison(filtered, holdings);
  }

  line(line: EntryLine): void {
    const { index, leaf } = line;
    this.erasures.line(line);
    if (index === this.filtered.size - 1) this.lastSharedLine = line;
    if (index === this.filtered.size) this.firstLaterAt = leaf.recordedAt;
    if (leaf.kind === 'coop' && index < this.filtered.size)
      this.entries.push(undisclosedCoop(index, leaf.recordedAt));
  }

  entry(entry: Entry): void {
    if (entry.kind === 'erasure') this.erasures.add(entry);
    // A filter on times or ids does not bring in an erasure, which earlier releases cannot read.
    if (entry.kind === 'erasure' && this.filtered.query.kind !== 'erasure') return;
    // A filtered bundle gives the steps of a rotation in its first line, and never as entries.
    if (entry.kind !== 'coop' && entry.kind !== 'ledger-key' && entry.index < this.filtered.size)
      this.entries.push(entry);
  }

  action(line: ActionLine): void {
    if (line.entry.index < this.filtered.size) this.started().actions.see(line);
  }

  end(facts: BundleFacts, tree: TreeHead): void {
    this.cited = facts.linkedEvidence();
    this.earlierRoot = this.lastSharedLine && rootUpTo(this.lastSharedLine, tree);
  }

  /** Once the whole log is known to be authentic, says why it does not prove the filtered bundle complete. */
  faultGiven(whole: BundleSummary): Fault | undefined {
    return this.unfitness(whole) ?? this.fork(whole) ?? this.postdating() ?? this.incompleteness();
  }

  /** These are the caller's mistakes, and accuse the ledger of nothing. */
  private unfitness(whole: BundleSummary): Fault | undefined {
    const { origin, wholeLog, size } = whole;
    const wrongCall = (message: string): Fault => ({ code: 'WRONG_CALL', message, unchecked: true });
    if (firstKeyOf(whole) !== firstKeyOf(this.filtered))
      return wrongCall(`the second file is from another ledger (${origin}), signed with another key`);
    if (!wholeLog && this.filtered.wholeLog)
      return wrongCall('the first file is the whole log, and the second is not: swap them');
    if (!wholeLog)
      return wrongCall(
        'the second file is not the whole log: export it with no filter, and a token with no party limit',
      );
    if (size < this.filtered.size)
      return wrongCall(
        `the whole log is at size ${size}, and the bundle at size ${this.filtered.size}: export the whole log again`,
      );
    return undefined;
  }

  private fork({ size }: BundleSummary): Fault | undefined {
    const { root } = this.holdings;
    if (root && this.earlierRoot && equalBytes(root, this.earlierRoot)) return undefined;
    return {
      code: 'LOG_FORKED',
      message: `the ledger has signed two histories: its log at size ${size} does not extend the bundle's at size ${this.filtered.size}. Keep both files, which prove it`,
    };
  }

  /** The thief of a key that has handed over can sign a true, early part of the log, and date it later to hide what came between. */
  private postdating(): Fault | undefined {
    const { rotation, size, asOf } = this.filtered;
    if (!rotation?.replacedBy || !(Date.parse(this.firstLaterAt ?? '') < Date.parse(asOf) - MAX_UNSEEN_MS))
      return undefined;
    return {
      code: 'BUNDLE_INCOMPLETE',
      message: `it is dated ${asOf}, and ends before entry ${size}, which was recorded at ${this.firstLaterAt}. Its key has been replaced, and may be stolen`,
      entries: [size],
    };
  }

  private incompleteness(): Fault | undefined {
    const { omissions, actions } = this.started();
    actions.closeAction();
    for (const entry of this.entries) omissions.checkEntry(entry);
    const missing = [...this.erasures.omissions(), ...omissions.finish(this.cited)];
    if (missing.length === 0) return undefined;
    const described = missing.slice(0, MAX_DESCRIBED).map(({ description }) => description);
    if (missing.length > described.length) described.push(`and ${missing.length - described.length} more`);
    return {
      code: 'BUNDLE_INCOMPLETE',
      message: `the ledger left out what the whole log shows: ${described.join('; ')}. Keep both files, which prove it`,
      entries: missing.map(({ index }) => index).sort((a, b) => a - b),
    };
  }

  /** Starts after the first action. By then every key, Mandate and revocation has been read. */
  private started(): Checkers {
    if (this.checkers) return this.checkers;
    const { query } = this.filtered;
    const log = new LogPrefix(this.entries, query.parties);
    const omissions = new Omissions(query, log, this.holdings);
    return (this.checkers = { omissions, actions: new ActionOmissions(omissions, log, this.holdings) });
  }
}

import type { Receipt } from '#hacp';
import type { AuditedUsage, Entry, Finding, KeyRecord, LinkedEvidence, Predecessor } from '#rules';
import type { VerifierKey } from '#tlog';
import type { ActionCounts } from './action-counts.js';
import type { Confirmed } from './bundle-confirmations.js';
import type { Erased } from './bundle-erasures.js';
import type { BundleStatement } from './bundle-format.js';
import type { RotationSummary } from './bundle-rotations.js';
import type { PrecheckBatch, PrecheckResults } from './precheck.js';
import type { StatusStatement } from './status-statement.js';

/** Is shown every other entry before the first action. Of each action it is shown the envelope, the extension records in log order, and the Receipts. */
export interface BundleObserver {
  entry(entry: Entry, selected: boolean): void;
  status(statement: StatusStatement): void;
}

export interface BundleOptions {
  /** How long after a revocation could be known an ALLOW is only a notice. The freshness window plus 60 s unless given. */
  graceSeconds?: number;
  /** Also fail on actions that came late or could not be judged, on erased records, and on a bundle with nothing to judge. */
  strict?: boolean;
  /** Refuse a bundle that covers less than the whole log, whatever query the ledger signed. */
  wholeLog?: boolean;
  /**
   * Opens a bundle of the whole log, from the same ledger and no older. The selection is worked out again from it, and a
   * bundle that left something out is not authentic. It is called only if the first bundle is authentic by itself, or is
   * signed by an unknown key: the whole log may show that to be an earlier key of the pinned one.
   */
  against?: () => AsyncIterable<Uint8Array>;
  /** The bundle has just come from the ledger, so a key that has ended does not count. */
  current?: boolean;
  /** The parties' keys, in place of the ledger's registry. A record signed by any other key is not authentic. */
  partyKeys?: readonly (KeyRecord & { personal?: true })[];
  /** A receiver's own Receipts, to reconcile with the bundle's. */
  expected?: readonly Receipt[];
  /** Witnesses that must each have cosigned the bundle's log. */
  witnesses?: readonly VerifierKey[];
  /** Shown each entry and status as it is read. Do not rely on them until the report says `authentic`. */
  observer?: BundleObserver;
  /**
   * Runs `precheck` on a batch of lines in another thread, which is trusted as this one is. It may give `undefined`, as
   * when all threads are busy, and the batch is then checked here. The report is the same either way.
   */
  offload?: (batch: PrecheckBatch) => Promise<PrecheckResults> | undefined;
}

/** What is used and left of one Decision's or Mandate's totals, worked out from a bundle's entries alone. */
export type BundleUsage = AuditedUsage & {
  kind: 'decision' | 'mandate';
  /** False if the bundle's scope may leave out actions under it. More may then be used, and less left. */
  complete: boolean;
};

/** How many entries are erased in the whole log and not shown in the bundle, so that nobody can tell whether they match. */
export interface Uncompared {
  /** Those that the bundle's query may select. */
  mayMatch: number;
  /** Those that it does not, by the ledger's word. */
  others: number;
}

export interface BundleSummary {
  origin: string;
  /** The key that signed. During a rotation, the new one. */
  verifierKey: string;
  rotation?: RotationSummary;
  /** Present if the log was restored from a backup of another, whose later entries it may lack. */
  predecessor?: Predecessor;
  checkpoint: string;
  size: number;
  asOf: string;
  query: BundleStatement['query'];
  counts: Record<string, number>;
  /** Entries that the query asked for, and entries whose body the reader may not see. */
  selected: number;
  withheld: number;
  /** How many of the withheld are Co-Op entries. */
  withheldCoop: number;
  /** Every entry of the log is there, with its body unless it is a Co-Op entry or erased, and every action was judged. */
  wholeLog: boolean;
  /** Present if records that the query may select are erased. The audit says nothing of those. */
  erased?: Erased;
  /** The selected ALLOWs, and those on which every check could be run. */
  allows: number;
  replayed: number;
  actions: ActionCounts;
  /** For each Decision and Mandate that has a total, in log order. It counts the actions of every period, selected or not. */
  usage: BundleUsage[];
  /** The optional checks that ran. */
  checks: {
    strict: boolean;
    wholeLog: boolean;
    /** How many Receipts `expected` listed, and how many keys `partyKeys`. */
    expectedReceipts?: number;
    trustedKeys?: number;
    /** The whole log against which the bundle was proved complete, apart from what is `erased` there. */
    against?: { size: number; checkpoint: string; erased?: Uncompared };
  };
  graceSeconds: number;
  /** The Co-Op entries that Decisions rest on. Each is proved to be in the log before its Decision. */
  linkedEvidence: (Omit<LinkedEvidence, 'entry'> & { disclosed: boolean })[];
  /** The Decisions that have the very terms of a confirmation that the person approved. It takes a disclosed bundle to show one. */
  confirmations: Confirmed[];
  /** The witnesses that were asked for, and when each cosigned. */
  witnesses: { name: string; cosignedAt: string }[];
}

export interface Fault {
  code: string;
  message: string;
  line?: number;
  /** Under `against`, the log indexes of what was left out. */
  entries?: number[];
  /** The check could not be made: the file is cut off, saved in another form or too narrow, or its format is too new. */
  unchecked?: true;
}

export type BundleReport =
  | { authentic: true; passed: boolean; findings: Finding[]; summary: BundleSummary }
  | { authentic: false; passed: false; findings: []; error: Fault };

export type { Confirmed } from './bundle-confirmations.js';
export type { ActionCounts } from './action-counts.js';
export { ActionEnding, type Ending } from './action-ending.js';
export { ACTION_COLUMNS, ActionSheet, type ActionRow, type Sheet } from './action-sheet.js';
export { BundleStatement, CheckpointLine, EntryLine } from './bundle-format.js';
export type {
  BundleObserver,
  BundleOptions,
  BundleReport,
  BundleSummary,
  BundleUsage,
  Fault,
} from './bundle-report.js';
export { writeBundle, type BundleLine } from './bundle-writer.js';
export { FreshnessStatement, MAX_CLOCK_LEAD_MS, validUntil } from './freshness-statement.js';
export { gunzipIfPacked } from './gunzip.js';
export {
  AnyInclusion,
  Base64Hash,
  Body,
  bodyJson,
  checkBody,
  checkInclusion,
  Count,
  decodeHash,
  describeLeaf,
  Inclusion,
  Leaf,
  recordJsonIn,
} from './leaf.js';
export { KeyFollower, type RotationStore } from './key-follower.js';
export { KeyEnded, KeyHistory, stepDigestOf } from './key-history.js';
export { splitLines, type Line } from './lines.js';
export { BundleQuery, RecordQuery } from './record-query.js';
export {
  assertAbout,
  chainOfHeld,
  checkStapledStatus,
  type HeldChain,
  type StapleOptions,
} from './stapled-status.js';
export { openStatement, signStatement, type LedgerSigner, type Trust } from './statement.js';
export { openRotationStep, RotationList, ROTATIONS_PATH, signRotationStep } from './rotation-step.js';
export { signLedgerCheckpoint } from './statement-proofs.js';
export { StatusStatement } from './status-statement.js';
export { summarizeActionsAt } from './summarize-actions.js';
export { formatTooNew } from './too-new.js';
export {
  describeCoverage,
  describePredecessor,
  describeResult,
  describeScope,
  describeTie,
  type ScopeInWords,
} from './verdict-words.js';
export { openLedgerCheckpoint } from './trust.js';
export { describeKey } from './rotation-words.js';
export type { RotationSummary } from './bundle-rotations.js';
export { verifyBundle } from './verify-bundle.js';
export { checkWitnessed, Witnessed } from './witnessed.js';
export { shapeTest } from './shape-test.js';
export { precheck, type PrecheckBatch, type Prechecked, type PrecheckResults } from './precheck.js';

// Kept for programs that already import them. The tag is on the export, so imports within this lib are not flagged.
export {
  /** @deprecated Internal to hacp-ledger. */
  BundleTally,
} from './bundle-format.js';
export {
  /** @deprecated Internal to hacp-ledger. */
  inclusionChecker,
} from './leaf.js';
export {
  /** @deprecated Internal to hacp-ledger. */
  statementSchema,
} from './statement.js';

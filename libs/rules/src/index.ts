export {
  ActionSummary,
  amountOf,
  moneyOf,
  summarizeAction,
  summarizeAuthority,
  summarizeEntry,
  type Money,
} from './action-summary.js';
export { chainDenials, scopeDenials } from './action-denial.js';
export { checkSignature, unknownKey } from './admission.js';
export { Auditor, WITHHELD, type AuditOptions, type AuditResult } from './audit/auditor.js';
export type { AuditedUsage } from './audit/bundle-budgets.js';
export { fails, type Finding, type FindingCode } from './audit/finding.js';
export {
  evidenceFindings,
  linkedEvidenceOf,
  type CoopLeaf,
  type LinkedEvidence,
} from './audit/human-evidence.js';
export type { Action, AuditFacts, LinkEntry } from './audit/record.js';
export { owners, revokersOf, Standing, standingOf } from './authority.js';
export {
  addTally,
  chargeOf,
  EMPTY_TALLY,
  hasTotals,
  isFinalAmountValid,
  parseSum,
  passedTotals,
  refundOf,
  settles,
  subtractTally,
  Usage,
  usageOf,
  type Tally,
} from './budget.js';
export { MAX_ROTATION_STEPS, RotationStep } from './rotation.js';
export { approvalsAt, countingReviews, isRefused, mayReview, type SignedReview } from './review.js';
export {
  chainAmong,
  chainDigestOf,
  decisionIdOf,
  isWhole,
  linkOf,
  linksOf,
  walkChain,
  type Chain,
  type DecisionLink,
  type Link,
  type MandateLink,
} from './chain.js';
export {
  chainRefOf,
  claimedTimeOf,
  contentOf,
  CoopErasure,
  CoopRecord,
  idOf,
  isAction,
  isExtension,
  isHacp,
  isKeyRegistration,
  isSigned,
  Kind,
  LedgerRecord,
  parseContent,
  PartyRevocation,
  Predecessor,
  type Content,
  type Entry,
  type ExtensionContent,
  type HacpContent,
  type Position,
  type SignedContent,
} from './entry.js';
export {
  APPROVE,
  claimsToConfirm,
  confirmedTermsOf,
  decisionDifferences,
  mandateExcesses,
  Terms,
} from './confirmation.js';
export { Cause, cutoffOf, FeedItem, feedItemOf, target, targetOf, type Cutoff } from './feed-item.js';
export { groupBy, Groups, unique } from './group.js';
export {
  jwkOf,
  KeyRegistration,
  keysOfDiscovery,
  parseKeyRegistration,
  refusePrivateKeys,
  type ParsedRegistration,
} from './key-import.js';
export {
  applyKeyChange,
  KeyChange,
  KeyRecord,
  KeySparing,
  KeyState,
  keyStateOf,
  PersonalKeyRecord,
  PublicKeyJwk,
  VouchedKey,
} from './keys.js';
export { checkVoucherSignature, isVouchedBy, voucherFault, vouchFor } from './voucher.js';
export { KeyRotation, MAX_OVERLAP_SECONDS, signKeyRotation } from './key-rotation.js';
export { cascadeOf } from './cascade.js';
export { objectsActedOn, personalUseFault } from './personal-use.js';
export { isUnderParties } from './under-parties.js';
export { excessesOf, isOverlongId, LIMITS, type Excess } from './limits.js';
export {
  ACTOR_FILTERS,
  ACTOR_VALUES,
  involves,
  isInPeriod,
  leadsTo,
  partyOf,
  isUnderAny,
  RECEIVER_KINDS,
  receiversOf,
  selectableOf,
  selects,
  type ActionContext,
  type ActorFilter,
  type ActorFilters,
  type ChainFilters,
  type Filters,
  type FindLink,
  type Selectable,
} from './selection.js';
export {
  applies,
  cutoffsOf,
  decisiveCutoffs,
  inForceFrom,
  isScheduled,
  judge,
  knownFrom,
  signerTargetsOf,
  Status,
  targetsOf,
  type CutoffsAt,
  type Judgement,
  type Moment,
} from './status.js';
export { maySupersede } from './supersession.js';
export { KeyIndex } from './audit/key-index.js';
export { PackedJson } from './audit/packed-json.js';
export { cutoffKeyOf, cutoffsByKey } from './audit/cutoff-key.js';

// Kept for programs that already import them. The tag is on the export, so imports within this lib are not flagged.
export {
  /** @deprecated Internal to hacp-ledger. */
  finding,
  /** @deprecated Internal to hacp-ledger. */
  listed,
  /** @deprecated Internal to hacp-ledger. */
  NOT_REPLAYED,
} from './audit/finding.js';
export {
  /** @deprecated Internal to hacp-ledger. */
  allowed,
} from './audit/record.js';
export { viewOfParties, type MaySee } from './visibility.js';

export {
  attestDecision,
  createEnvelope,
  createRevocation,
  delegateMandate,
  issueMandate,
  newHeader,
  proposeDecision,
  type Approval,
  type ProposedDecision,
} from './builders.js';
export { canonicalJson, digestOf, digestOfBytes, isObject, sameJson, withoutUndefined } from './canonical.js';
export { isStandardLimit, parameterOf, type Profile } from './constraints.js';
export { formatAmount, formatCount, parseAmount, type Amount } from './decimal.js';
export { chainFaults, delegationFaults, isValidlyDelegated, MAX_CHAIN_LENGTH } from './delegation.js';
export { ERROR_CODES, type AnyErrorCode, type ErrorCode } from './error-codes.js';
export type { Evaluators } from './evaluators.js';
export {
  examineAction,
  type Examination,
  type ExamineOptions,
  type RevocationResolver,
} from './examine-action.js';
export { createOutcome, createReservation, createReview, newExtensionHeader } from './extension-builders.js';
export {
  ActionOutcome,
  EXTENSION_TYPES,
  ExtensionRecord,
  isExtensionType,
  MoneyValue,
  OutcomeResult,
  Reservation,
  Review,
  ReviewAnswer,
  type ExtensionType,
  type SignedRecord,
  type SignedType,
} from './extension-records.js';
export { isInInterval } from './interval.js';
export { decodeUtf8, MAX_DEPTH, parseJson } from './json.js';
export { extensionKeyFault, keyStandingFault, keyUseFault, type KeyUse } from './key-validity.js';
export {
  isOrganizationOf,
  prefixesOf,
  publicKeyOf,
  signerOf,
  speaksFor,
  type VerificationKey,
} from './key.js';
export { claimedProof, parseRecord, parseSignedRecord } from './parse-record.js';
export {
  afterPassing,
  applyPolicy,
  PASSED_CHECKS,
  type Policy,
  type PolicyContext,
  type PolicyDecision,
} from './policy.js';
export {
  canonicalForms,
  checkProof,
  createProof,
  hasValidProof,
  proofOf,
  PURPOSES,
  signDecision,
  signedDigestOf,
  signRecord,
  type CanonicalForms,
  type Signer,
  type SigningContext,
  type Unsigned,
} from './proof.js';
export { checkAs, cut, hasCode, isOutage, parseAs, quote, Refusal } from './refusal.js';
export type { Authority } from './authority.js';
export { revocationsFromRecords, type RevocationRecords } from './revocation-resolver.js';
export { isDue, isInForce, isScheduled } from './revocation-time.js';
export {
  ActionEnvelope,
  Attestation,
  Decision,
  Digest,
  HACP_TYPES,
  HACP_VERSION,
  HacpRecord,
  Id,
  Mandate,
  Proof,
  PROOF_TYPE,
  Receipt,
  Revocation,
  Time,
  Verdict,
  type ForeignRecord,
  type HacpType,
  type JsonAction,
  type JsonDecision,
  type JsonMandate,
  type JsonValue,
} from './schemas.js';
export {
  CLOCK_SKEW_MS,
  MAX_ENVELOPE_AGE_MS,
  scopeFault,
  validityFault,
  type Outcome,
  type ScopeOptions,
  type Timing,
} from './scope.js';
export { checkSignedBy, type KeyContext, type Resolve } from './signature-check.js';
export {
  isCountable,
  isTotal,
  isTotalWithin,
  limitOfTotal,
  ONE_USE,
  shareOfTotal,
  TOTALS,
  totalsIn,
  type Measure,
  type TotalName,
} from './totals.js';
export { isListedPrincipal, type TrustedPrincipals } from './trusted-principals.js';
export {
  nonceExpiryOf,
  nonceScopeOf,
  signReceipt,
  verifyAction,
  type NonceStore,
  type Verification,
  type VerifyOptions,
} from './verify-action.js';
export { verifyReceipt } from './verify-receipt.js';

// Kept for programs that already import them. The tag is on the export, so imports within this lib are not flagged.
export {
  /** @deprecated Internal to hacp-ledger. */
  isSame,
  /** @deprecated Internal to hacp-ledger. */
  judgeConstraints,
  /** @deprecated Internal to hacp-ledger. */
  narrows,
} from './constraints.js';
export {
  /** @deprecated Internal to hacp-ledger. */
  isTooLateToAct,
  /** @deprecated Internal to hacp-ledger. */
  keyFaultAt,
} from './key-validity.js';
export {
  /** @deprecated Internal to hacp-ledger. */
  isTime,
} from './scope.js';

// The parts of the audit from which the ledger builds its live findings. They are not part of the package's API.
export { isConfirmation } from '../confirmation.js';
export {
  closableIn,
  closerOf,
  ErasedChains,
  isErasableKind,
  mayHaveSelected,
  type ErasedChain,
} from '../erased-chains.js';
export { erasedChainFindings, erasedReceiptFinding } from './erased-chain-findings.js';
export { budgetFindings, claimOfAllow, type Claim } from './budget-findings.js';
export { budgetStepsOf, inStepOrder, type BudgetStep } from './budget-steps.js';
export { Budgets, type Share, type Sums } from './budgets.js';
export type { ReviewEntry } from './envelope-reviews.js';
export { judgeExtension } from './judge-extension.js';
export { ActionHistory, followsSettlement, type VerifierEntry } from './action-history.js';
export { isApproval, preempts, topicOf } from './approval.js';
export { audiencesAmong, isUnderAudience, mayHaveReceived } from './audience.js';
export { ConfirmedDecision, isOwnRoot, type ConfirmationTie } from './confirmed-decision.js';
export { listed } from './finding.js';
export { unquotedEvidenceFindings } from './human-evidence.js';
export {
  answers,
  isInDoubt,
  isReservationAnswered,
  receiptFindings,
  unansweredFinding,
  type ChainStanding,
} from './judge-action.js';
export { NonceHistory, useOf } from './nonce-history.js';
export { spentNonceOf } from './nonce-uses.js';
export { actionOf, mandateRefOf } from './record.js';
export { reduced } from './reduced.js';
export { ChainUnderAudit, MAX_SUPERSEDERS } from './replay-allow.js';
export { defaultGraceMs, mayBearOn, outweighs } from './revocation-findings.js';
export {
  addCharge,
  chargesOf,
  emptyTotal,
  isExceeded,
  totalFinding,
  type Charge,
  type Total,
} from './totals.js';

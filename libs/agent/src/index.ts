// The agent's kit: ask a person for authority, pass it on, and act under it.

export {
  Agent,
  type Action,
  type AgentOptions,
  type Delegation,
  type RequestOptions,
  type ReviewedActOptions,
} from './agent.js';
export { ApprovalsClient } from './approvals-client.js';
export type { Approved, AuthorityOutcome, NotApproved } from './authority.js';
export { loadKey, type Identity, type KeyOptions } from './identity.js';
export type { AnswerOutcome, QuestionOptions } from './question.js';
export type { HeldAction, ReviewOptions } from './review.js';
export { OutcomeUnknown, type ActionResult, type ActOptions } from './send.js';
export type { Pending, WaitingOptions } from './waiting.js';
export type { ChangedValue, ProposalRequest, RequestedReview, ReviewRequest } from '#approvals';
export { isOutage, Refusal } from '#hacp';
export { shapes } from '#hcp';
export type { Usage } from '#rules';

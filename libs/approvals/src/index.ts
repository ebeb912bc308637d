// The approvals service's HTTP contract, and the rules that it shares with its clients.

export {
  ChangedValue,
  ClaimedSource,
  kindOfRequest,
  Proposal,
  ProposalRequest,
  ProposalState,
  Question,
  QuestionRequest,
  QuestionState,
  REQUEST_ID_PREFIXES,
  RequestedReview,
  ReviewRequest,
  ReviewState,
  WaitQuery,
  type AgentRequests,
  type SendOptions,
  type WaitOptions,
} from './agent-api.js';
export { ActionsQuery, ActionSummary, Authority, AuthorityQuery } from './authority-api.js';
export { applyChanges, changesBetween, LimitChanges } from './changes.js';
export {
  CHANGE,
  CheckedSource,
  citationsOf,
  confirmationMessage,
  readConfirmation,
  type Confirmation,
  type EntryDigests,
} from './confirmation.js';
export { deviceKeyId, keyWithCode, pairingCodeOf } from './devices.js';
export { asRefusal, refusing } from './hcp-refusals.js';
export { APPROVAL_LIMITS } from './limits.js';
export { INBOX_PATH, inviteLink, requestLink } from './links.js';
export {
  Admission,
  Answer,
  ApprovalEvidence,
  ApprovalRequest,
  ChangeRequest,
  Devices,
  Enrolment,
  EnrolmentRequest,
  InboxItem,
  InboxPage,
  InboxQuery,
  InboxSummary,
  Invite,
  ForgetRequest,
  Forgotten,
  InviteCheck,
  InvitedPerson,
  InviteRequest,
  ReviewedItem,
  RevocationRequest,
  SHOWS_REVIEWS,
  Signatures,
  SignedReview,
} from './person-api.js';
export {
  deniedWhateverTheAnswer,
  endOfAuthority,
  requireChainOf,
  requireReviewOf,
  ReviewedAction,
  totalsWithoutRoom,
} from './reviewed-action.js';
export {
  CALL_SKEW_MS,
  credentialsOf,
  isCallSigned,
  signCall,
  type Call,
  type Credentials,
} from './signed-call.js';
export { APPROVALS_SERVER, DEFAULT_APPROVALS_PORT } from './server.js';

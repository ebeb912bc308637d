export { httpBinding, type BindingFailure } from './binding.js';
export type {
  ActionCall,
  Allowed,
  OutcomeReport,
  PerformAction,
  Performed,
  RunAnswer,
  UnsettledAction,
} from './call.js';
export type { FetchHandler } from './fetch-handler.js';
export { LedgerResolver, type ProofContext, type ResolverOptions } from './ledger-resolver.js';
export { expressHandler, nestHandler, originalRequestOf } from './node-handler.js';
export type { ReceiverOptions } from './options.js';
export { Outbox, type OutboxItem, type OutboxStore } from './outbox.js';
export type { Perform } from './protect.js';
export { Receiver } from './receiver.js';
export { byMirror, byStaple, staple, STATUS_HEADER } from './revocation-check.js';
export type { IsErased } from './erasures.js';

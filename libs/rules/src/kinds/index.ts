export { sessionErased } from './coop.js';
export {
  ErasableKind,
  ErasedDecision,
  erasedEntriesOf,
  ErasedEntry,
  Erasure,
  idErased,
  MAX_ERASED_ENTRIES,
  MAX_ERASURE_REASON,
} from './erasure.js';
export type { Indexed, KindDefinition, RequestOptions } from './definition.js';
export { emptyLogState, type LogState, type Needs } from './log-state.js';
export { definitionOf } from './registry.js';
export { nonceOf } from './action-envelope.js';
export { reservationAlone } from './reservation.js';
export { applyReservation, sumsRefundedBy, type CountedLink } from '../budget-effects.js';
export { BudgetFacts, factName, type FactName } from '../budget-facts.js';
export { countingAmong, reviewFactsOf, reviewsAmong } from '../logged-reviews.js';
export { canAuthorize, recordedChainOf, type RecordedChain } from '../recorded-chain.js';
export { ActionDenied, ChainRevoked } from '../reservation-refusals.js';
export { decideReservation, reservationNeeds, type ReservationClaim } from '../reservation.js';
export { cutoffsToKeep, endOfDecision, isRootOf, type RootMandate } from '../erasable.js';
export { earliestFirst, judgeBy } from '../status.js';
export { checkRotationSignatures, checkSuccessor, successorOf } from '../key-rotation.js';
export { rotationRefusal, signingKeysOf, type LedgerKeys } from '../rotation.js';

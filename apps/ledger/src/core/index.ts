// All that code outside the core may use. Only `maintenance` reaches past it, since it works on the stores themselves.

export { Diagnostics } from './diagnostics.js';
export { checkOf, type StoredEvent } from './format/event.js';
export { prepare, submissionOf, type Submission } from './format/submission.js';
export { Ledger } from './ledger.js';
export { LogAdvanced } from './log-advanced.event.js';
export { openCore, type Core, type OpenOptions } from './open.js';
export { Delegations } from './project/delegations.js';
export { Facts } from './read-model/facts.js';
export {
  actionsUnder,
  below,
  earlierAllows,
  filtersOf,
  inClear,
  namingAny,
  possiblyVisibleTo,
  type Filter,
} from './read-model/filters.js';
export { KEY_BYTES, keyFromText, keyText, lookupKey, lookupText } from './read-model/lookup-key.js';
export { refsOf, type EntryRow, type IndexedLink, type KeyHistory } from './read-model/row-types.js';
export type { Scan } from './read-model/search-index.js';
export { statusScopeOf, type StatusFacts, type StatusScope } from './read-model/status-facts.js';
export { acknowledge, loggedRecordOf, type Written } from './sequence/acknowledge.js';
export type { Appended } from './sequence/sequencer.js';
export type { StatusClaim } from './sign/notary.js';
export { Snapshot, type ConfirmedView } from './snapshot.js';
export { readModelsReplaced } from './format/damage.js';
export type { ActionField, ActionIndex } from './read-model/action-index.js';
export type { FindingIndex, FindingsProgress } from './read-model/finding-index.js';
export { comparePlaces, placeAfter, type FindingRow, type Place } from './read-model/finding-rows.js';
export type { FindingCommit, FindingWriter, FindingWrites } from './read-model/finding-writer.js';
export type { LogView } from './read-model/log-view.js';
export type { CompletionOptions, ErasureProgress } from './erase/completion.js';
export { erasableUnder, type Erasable } from './erase/erasable.js';
export type { ErasureRequest } from './erase/erase.js';
export { entryErased, indexOfEvent, isErased, withBody, type ErasedEvent } from './format/erased.js';
export type { LoggedErasure } from './read-model/erased-rows.js';
export type { ErasedId, ErasureIndex } from './read-model/erasure-index.js';
export { keyOfDigest } from './read-model/lookup-key.js';

export { chainOf, totalsOf, unlessMissing, type ActionChain } from './action-chain.js';
export { isInLedger, type InboxTransaction } from './inbox-transaction.js';
export { Recorder } from './recorder.js';
export { load, Requests } from './requests.js';
export { RequestsModule } from './requests.module.js';
export { ReviewRecorder } from './review-recorder.js';
export { fromRow, IS_LISTED } from './rows.js';
export { Waiters } from './waiters.js';

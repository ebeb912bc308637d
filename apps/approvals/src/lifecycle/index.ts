export { checkTerms } from './check-terms.js';
export { cancel, erase, eraseWithChain, expire } from './endings.js';
export { approve, changeLimits, propose, reject } from './proposals.js';
export { answerQuestion, ask, readMessage } from './questions.js';
export {
  alreadyEnded,
  deadlineOf,
  isDue,
  randomName,
  type StoredRequest,
  type Transition,
} from './request.js';
export { answerAmong, askForReview, followLedger, loggedReviewOf, takeReview } from './reviews.js';
export { noteEvidence, recorded, refused, sign } from './signing.js';

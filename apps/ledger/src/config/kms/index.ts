export {
  inClear,
  newDataKey,
  openStateCipher,
  readDataKey,
  SECRET_TABLES,
  unwrapDataKey,
  wrapDataKey,
} from './data-key.js';
export { isWrapped, needsKms, unwrap, wrap, wrappingKeyOf, type Purpose } from './envelope.js';
export { PSEUDONYM_KEY, StateCipher } from './state-cipher.js';

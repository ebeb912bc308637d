export { inClear, newDataKey, openStateCipher, readDataKey, unwrapDataKey, wrapDataKey } from './data-key.js';
export { isWrapped, needsKms, unwrap, wrap, wrappingKeyOf, type Purpose } from './envelope.js';
export { StateCipher } from './state-cipher.js';

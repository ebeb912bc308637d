// What routes and tools share: finding an action's parameters in what the upstream will read, and holding an envelope to them.

export { AmountSource, checkMapping, MAPPING_KEYS, type Mapping } from './config.js';
export { findOnce, lift, liftAmount, MappingFault, type Lifted } from './lift.js';
export { find, hasLookAlike, isPointer, Pointer, pointerTo } from './pointer.js';
export { constrainedNames, isAtMost, mappingPolicy, type Binding } from './policy.js';

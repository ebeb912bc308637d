// What routes and tools share: finding an action's parameters in what the upstream will read, and holding an envelope to them.

export { AmountSource, checkMapping, MAPPING_KEYS, pointersOf, type Mapping } from './config.js';
export { findOnce, lift, liftAmount, MappingFault, type Lifted } from './lift.js';
export { find, hasLookAlike, isPointer, looseName, Pointer, pointerTo, stepsOf } from './pointer.js';
export { constrainedNames, isAtMost, mappingPolicy, type Binding } from './policy.js';

export { sessionErased } from './coop.js';
export type { Indexed, KindDefinition, RequestOptions } from './definition.js';
export { emptyLogState, type LogState, type Needs } from './log-state.js';
export { definitionOf } from './registry.js';
export { nonceOf } from './action-envelope.js';

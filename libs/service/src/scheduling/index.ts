// How one event loop is shared among short and long work. Nothing here depends on Nest.

export { BackgroundWork } from './background.js';
export { afterPromises, coalesce } from './coalesce.js';
export { afterPendingConnections, noteConnection } from './connections.js';
export { withDeadline } from './deadline.js';
export { yieldToRequests } from './yield.js';

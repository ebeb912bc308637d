export { AccessModule } from './access.module.js';
export { AgentBodies } from './agent-bodies.js';
export { Agent, Signed } from './authorizer.js';
export { SignedCalls, type SignedCall } from './signed-calls.js';
export { agentOf, bearerOf } from './tokens.js';

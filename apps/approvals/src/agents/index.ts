export { Agents } from './agents.js';
export { AgentsModule } from './agents.module.js';

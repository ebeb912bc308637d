export { startApprovals, type ApprovalsOptions, type RunningApprovals } from './server.js';
export { unknownVariables } from './settings.js';

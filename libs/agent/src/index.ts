export { ApprovalsClient } from './approvals-client.js';

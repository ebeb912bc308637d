export { StatusModule } from './status.module.js';
export { Statuses } from './statuses.js';

export { AccessModule } from './access.module.js';
export { hidesSuperseders, Reader, type Leads, type Search } from './reader.js';
export { partiesReading, partiesSearching, requireReach } from './registrar.js';

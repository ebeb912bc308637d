export { CoopModule } from './coop.module.js';
export { Erasures } from './erasures.js';
export { Outbox } from './outbox.js';

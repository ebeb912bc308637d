export { CoopModule } from './coop.module.js';
export { sessionDigestOf } from './encrypt-entry.js';
export { Interactions } from './interactions.js';
export { RecordEntries } from './record-entries.command.js';
export { Sessions } from './sessions.js';

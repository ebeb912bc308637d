export { loadConfig, unknownVariables, type Config, type Setting } from './config/config.js';
export { adminTokenFile } from './config/secrets.js';
export { rebuild } from './rebuild.js';
export { startLedger, type RunningLedger, type StartOptions } from './server.js';
export { replayDeadLetters } from './kafka/replay-dead-letters.js';
export { migrateStore } from './migrate-store.js';
export { fsck } from './fsck.js';

export { loadConfig, unknownVariables, type Config, type Setting } from './config/config.js';
export { checkMapping } from './access/index.js';
export { adminTokenFile, readAdminToken } from './config/secrets.js';
export { replayDeadLetters } from './adapters/kafka/replay-dead-letters.js';
export { backup, type Backup } from './maintenance/backup.js';
export { fsck } from './maintenance/fsck.js';
export { migrateStore } from './maintenance/migrate-store.js';
export { rebuild } from './maintenance/rebuild.js';
export { lastCheckpointIn, restore, type Restored, type RestoreOptions } from './maintenance/restore.js';
export {
  unwrapSecrets,
  wrapKeyFile,
  wrapSecrets,
  type StoredSecret,
  type WrapOptions,
} from './maintenance/wrap-secrets.js';
export { finishKeyRotation, rotateKey, signingKeyIn, type Rotated } from './maintenance/rotate-key.js';
export { startLedger, type RunningLedger, type StartOptions } from './server.js';

export {
  migrate,
  openDatabase,
  POSTGRES_TYPES,
  SQLITE_TYPES,
  StorageError,
  type ColumnTypes,
  type Dependency,
  type Migrations,
} from '#sql';
export { AppendRefused, AppendTooLarge, range, readFrom, type EventStore, type Head } from './event-store.js';
export {
  READ_MODEL_MIGRATIONS,
  type LookupKey,
  type MentionRole,
  type ReadModels,
  type ReadModelTables,
} from './read-models.js';
export {
  readBookmark,
  scrub,
  STATE_MIGRATIONS,
  STATE_TABLES,
  writeBookmark,
  type State,
  type StateTables,
} from './state.js';
export { openEventStore, openState, sqliteFile, Stores, type StoreLocations } from './stores.js';

// Kept for programs that already import them.
export {
  /** @deprecated Internal to hacp-ledger. */
  indexJoin,
  /** @deprecated Internal to hacp-ledger. */
  insertAll,
  /** @deprecated Internal to hacp-ledger. */
  isSqlite,
  /** @deprecated Internal to hacp-ledger. */
  list,
  /** @deprecated Internal to hacp-ledger. */
  run,
  /** @deprecated Internal to hacp-ledger. */
  selectIn,
  /** @deprecated Internal to hacp-ledger. */
  slices,
  /** @deprecated Internal to hacp-ledger. */
  storageFault,
  /** @deprecated Internal to hacp-ledger. */
  type IndexJoin,
} from '#sql';

export {
  indexJoin,
  insertAll,
  isSqlite,
  list,
  migrate,
  openDatabase,
  POSTGRES_TYPES,
  run,
  selectIn,
  slices,
  SQLITE_TYPES,
  StorageError,
  storageFault,
  type ColumnTypes,
  type Dependency,
  type IndexJoin,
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

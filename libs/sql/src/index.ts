export { StorageError, storageFault, type Dependency } from './error.js';
export { indexJoin, isSqlite, lookUpJoin, type IndexJoin } from './index-join.js';
export { listenTo } from './listen.js';
export { migrate, POSTGRES_TYPES, SQLITE_TYPES, type ColumnTypes, type Migrations } from './migrate.js';
export { isPostgresUrl, openDatabase } from './open.js';
export { scrubDatabase, scrubTables } from './scrub.js';
export { createRotationTable, rotationTable } from './rotation-table.js';
export { insertAll, list, padded, placeholders, run, selectIn, slices } from './statements.js';

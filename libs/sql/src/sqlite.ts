import { closeSync, existsSync, openSync, rmSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import Sqlite from 'better-sqlite3';
import {
  Kysely,
  SqliteAdapter,
  SqliteIntrospector,
  SqliteQueryCompiler,
  type CompiledQuery,
  type DatabaseConnection,
  type Driver,
  type QueryResult,
} from 'kysely';
import { LRUCache } from 'lru-cache';
import { StorageError, storageFault, type Dependency } from './error.js';
import { migrate, SQLITE_TYPES, type Migrations } from './migrate.js';
import { ALWAYS_SECURE, isBulk } from './scrub.js';
import { WalCopier } from './wal-copier.js';

/** Opens a SQLite file and migrates it. Only the read models, which can be rebuilt, skip the flush on commit. */
export async function openSqlite<T>(
  file: string,
  role: Dependency,
  migrations: Migrations,
): Promise<Kysely<T>> {
  // The file is looked for again later, perhaps from another working directory.
  const path = resolve(file);
  const db = new Kysely<T>({
    dialect: {
      createAdapter: () => new TransactionalAdapter(),
      createDriver: () => new SqliteDriver(path, role),
      createIntrospector: (kysely) => new SqliteIntrospector(kysely),
      createQueryCompiler: () => new SqliteQueryCompiler(),
    },
  });
  try {
    await migrate(db, SQLITE_TYPES, migrations);
    return db;
  } catch (error) {
    await db.destroy();
    throw error instanceof StorageError ? error : new StorageError(role, error);
  }
}

export function deleteSqlite(file: string): void {
  for (const suffix of ['-wal', '-shm', '']) rmSync(file + suffix, { force: true });
}

/**
 * With `or rollback` a failed insert ends its transaction, as it does in Postgres. Otherwise SQLite copies each page
 * that an insert touches to a journal first, which takes longer than the insert.
 */
const inSqlite = (sql: string): string =>
  sql.replace(/\$\d+/g, '?').replace(/^\s*insert into/, 'insert or rollback into');

const REBUILD = 'run hacp-ledger rebuild';

function adviceOn(error: unknown, role: Dependency): string | undefined {
  const code = String((error as { code?: string }).code);
  if (/^(SQLITE_FULL|ENOSPC)/.test(code)) return 'the disk is full';
  if (!/^SQLITE_(CORRUPT|NOTADB)/.test(code)) return undefined;
  return role === 'read models'
    ? `their file is damaged: ${REBUILD}`
    : 'its file is damaged: restore it from a backup';
}

/** SQLite can roll back schema changes, so a crash never leaves half a migration. */
class TransactionalAdapter extends SqliteAdapter {
  override get supportsTransactionalDdl(): boolean {
    return true;
  }
}

/** Unlike Kysely's own driver, it keeps prepared statements and takes the write lock when a transaction begins. */
class SqliteDriver implements Driver, DatabaseConnection {
  private sqlite?: Sqlite.Database;
  private inode?: number;
  private busy = false;
  private readonly waiting: ((connection: DatabaseConnection) => void)[] = [];
  private readonly statements = new LRUCache<string, Sqlite.Statement>({ max: 500 });
  private readonly walCopier: WalCopier;

  constructor(
    private readonly file: string,
    private readonly role: Dependency,
  ) {
    this.walCopier = new WalCopier(file);
  }

  init(): Promise<void> {
    return this.attempt(() => {
      if (!existsSync(this.file)) closeSync(openSync(this.file, 'a', 0o600));
      this.open();
    });
  }

  private get isBulk(): boolean {
    return isBulk(this.role);
  }

  private open(): void {
    const { ino } = statSync(this.file);
    this.sqlite?.close();
    this.statements.clear();
    this.sqlite = new Sqlite(this.file, { timeout: 5000, fileMustExist: true });
    this.sqlite.pragma('journal_mode = WAL');
    this.sqlite.pragma(`synchronous = ${this.role === 'read models' ? 'NORMAL' : 'FULL'}`);
    this.sqlite.pragma('fullfsync = ON');
    this.sqlite.pragma('secure_delete = ON');
    if (this.isBulk && this.sqlite.pragma('schema_version', { simple: true }) === 0)
      this.sqlite.pragma(`user_version = ${ALWAYS_SECURE}`);
    if (this.role === 'read models')
      this.sqlite.exec('pragma cache_size = -49152; pragma temp_store = memory');
    // Under load the `WalCopier` gets there first. The state is left alone, since `scrub` needs its log to itself.
    if (this.isBulk) this.sqlite.pragma('wal_autocheckpoint = 16000');
    // A process killed between its write and its flush leaves a commit that is readable but not yet durable.
    this.sqlite.pragma('wal_checkpoint(PASSIVE)');
    this.inode = ino;
  }

  /**
   * SQLite goes on using a file that was deleted or replaced, and whatever it then writes is lost with the process.
   * `rebuild` replaces the read models, so those are opened again.
   */
  private checkFile(): void {
    const inode = statSync(this.file, { throwIfNoEntry: false })?.ino;
    if (inode === this.inode) return;
    if (this.role !== 'read models')
      throw storageFault(
        this.role,
        'its file was deleted or replaced while it was open: put the right one in place, and restart',
      );
    if (inode === undefined) throw storageFault(this.role, `their file is gone: ${REBUILD}`);
    this.open();
  }

  executeQuery<Row>({ sql, parameters }: CompiledQuery): Promise<QueryResult<Row>> {
    return this.attempt((): QueryResult<Row> => {
      if (!this.sqlite?.inTransaction) this.checkFile();
      const statement = this.prepare(sql);
      if (statement.reader) return { rows: statement.all(parameters) as Row[] };
      const { changes } = statement.run(parameters);
      if (this.isBulk) this.walCopier.noteChanges(changes);
      return { rows: [], numAffectedRows: BigInt(changes) };
    });
  }

  streamQuery(): never {
    throw new Error('read in pages: an open cursor would hold the only connection');
  }

  /** One user at a time, or a read could see another's uncommitted rows. */
  acquireConnection(): Promise<DatabaseConnection> {
    if (this.busy) return new Promise((resolve) => this.waiting.push(resolve));
    this.busy = true;
    return Promise.resolve(this);
  }

  releaseConnection(): Promise<void> {
    const next = this.waiting.shift();
    if (next) next(this);
    else this.busy = false;
    return Promise.resolve();
  }
  beginTransaction = (): Promise<void> =>
    this.attempt(() => {
      this.checkFile();
      this.prepare('begin immediate').run();
    });
  commitTransaction = (): Promise<void> => this.attempt(() => void this.prepare('commit').run());
  destroy = (): Promise<void> =>
    this.walCopier.stop().then(() => this.attempt(() => void this.sqlite?.close()));

  // After some errors, such as a full disk, SQLite has rolled back already.
  rollbackTransaction = (): Promise<void> =>
    this.attempt(() => void (this.sqlite?.inTransaction && this.prepare('rollback').run()));

  private prepare(sql: string): Sqlite.Statement {
    let statement = this.statements.get(sql);
    if (!statement) {
      if (!this.sqlite) throw new Error('not open');
      statement = this.sqlite.prepare(inSqlite(sql));
      // Some pragmas take effect when they are prepared, and not when they are run.
      if (!sql.startsWith('pragma')) this.statements.set(sql, statement);
    }
    return statement;
  }

  private attempt<R>(work: () => R): Promise<R> {
    try {
      return Promise.resolve(work());
    } catch (error) {
      return Promise.reject(
        error instanceof StorageError
          ? error
          : new StorageError(this.role, error, adviceOn(error, this.role)),
      );
    }
  }
}

import { once } from 'node:events';
import { createRequire } from 'node:module';
import { Worker } from 'node:worker_threads';

/** Rows that may change before the write-ahead log is copied again. */
const ROWS_BETWEEN_COPIES = 2048;

// A pass flushes the database only if no commit came while it copied. Each further pass is shorter, and so likelier to.
// A failure is left for SQLite's own copying to meet and report: until a pass succeeds, the log keeps every commit.
const SCRIPT = `
  const { parentPort, workerData: { driver, file } } = require('node:worker_threads');
  const Sqlite = require(driver);
  parentPort.on('message', () => {
    let db;
    try {
      db = new Sqlite(file, { fileMustExist: true });
      db.exec('pragma synchronous = FULL; pragma fullfsync = ON');
      for (let pass = 0; pass < 3; pass++) db.pragma('wal_checkpoint(PASSIVE)');
    } catch {}
    db?.close();
    parentPort.postMessage(null);
  });`;

/**
 * Copies a SQLite file's write-ahead log into it, on another thread. Left to itself, SQLite does that inside some
 * commit, which then holds up the event loop for as long as the disk takes. The thread starts only under a heavy load.
 */
export class WalCopier {
  private changed = 0;
  private worker?: Worker;
  private copying?: Promise<unknown>;

  constructor(private readonly file: string) {}

  noteChanges(rows: number): void {
    if ((this.changed += rows) < ROWS_BETWEEN_COPIES || this.copying) return;
    this.changed = 0;
    const workerData = { driver: createRequire(import.meta.url).resolve('better-sqlite3'), file: this.file };
    const worker = (this.worker ??= new Worker(SCRIPT, { eval: true, workerData, execArgv: [] }));
    worker.ref();
    worker.postMessage(null);
    this.copying = once(worker, 'message')
      .catch(() => (this.worker = undefined))
      .finally(() => {
        worker.unref();
        this.copying = undefined;
      });
  }

  async stop(): Promise<void> {
    await this.copying;
    await this.worker?.terminate();
  }
}

import { setTimeout as sleep } from 'node:timers/promises';
import { shuttingDown } from '#api';
import { afterPendingConnections } from '#scheduling';
import { isSqlite } from '#sql';
import type { ReadModels } from '#storage';
import { readModelsReplaced } from '../format/damage.js';
import { LogView, type Sources } from '../read-model/log-view.js';
import {
  checkpointOf,
  keepingAlive,
  lockCheckpoint,
  moveCheckpoint,
  readCheckpoints,
  type Progress,
} from '../read-model/progress.js';
import type { IndexRange } from '../read-model/range.js';
import type { Writing } from '../read-model/term-writer.js';

/** A run of entries to project. The core projection holds them already, and `log` ends where the run does. */
export interface Run extends Writing {
  log: LogView;
}

/** A projection that follows the core one in bulk. Its checkpoint is the row of `projections` with its name. */
export interface Projection {
  name: string;
  /** Must be idempotent: after a crash, or on two replicas at once, a run may be projected again. */
  project(run: Run): Promise<void>;
  /**
   * For `fsck`: the first of its tables that differs from a fresh projection, in the first `size` entries. An erasure
   * may have left the rows of the `unsettled` ones either way.
   */
  differingTable(
    stored: ReadModels,
    fresh: ReadModels,
    size: number,
    unsettled?: ReadonlySet<number>,
  ): Promise<string | undefined>;
}

/** The most entries that wait for a run while the log is busy. A run also begins when it is quiet, or after a delay. */
export const BULK_ENTRIES = 65_536;
const POLL_MS = 25;
const QUIET_MS = 500;
const MAX_DELAY_MS = 30_000;

/** Keeps one projection up with the log: in the background, and at once for whoever needs it. */
export class ProjectionRunner {
  private running: Promise<unknown> = Promise.resolve();
  private readonly stopping = new AbortController();
  private timer?: NodeJS.Timeout;
  /** The log's newest progress, and its size and the time when entries began to wait. */
  private pending?: { progress: Progress; size: number; since: number };

  constructor(
    private readonly projection: Projection,
    private readonly sources: Sources,
    private readonly onError: (error: unknown) => void = () => undefined,
  ) {}

  /** Resolves once the projection holds all that the core one held at this progress. */
  async catchUp(
    { generation, trees }: Progress,
    onProgress?: (done: number, total: number) => void,
  ): Promise<void> {
    const { size } = trees.log;
    const checkpoint = async (): Promise<number> => {
      const stored = await readCheckpoints(this.sources.writable);
      if (stored.generation !== generation || stored.core < size) throw readModelsReplaced();
      return checkpointOf(stored, this.projection.name);
    };
    if ((await checkpoint()) >= size) return;
    const result = this.running.then(async () => {
      for (let start = await checkpoint(); start < size; start = await checkpoint()) {
        const end = Math.min(size, start + 2 * BULK_ENTRIES);
        await this.project(generation, { start, end });
        onProgress?.(end, size);
      }
    });
    this.running = result.catch(() => undefined);
    return result;
  }

  /** Tells the runner that the log has grown. */
  follow(progress: Progress): void {
    if (this.stopping.signal.aborted) return;
    const { size = progress.trees.log.size, since = performance.now() } = this.pending ?? {};
    this.pending = { progress, size, since };
    // A run writes most pages of an index. Waiting until the log has grown by an eighth spreads that cost evenly.
    const bulk = Math.min(BULK_ENTRIES, 4096 + size / 8);
    if (progress.trees.log.size - size >= bulk || performance.now() - since >= MAX_DELAY_MS)
      this.runPending();
    else this.timer = this.timer?.refresh() ?? setTimeout(() => this.runPending(), QUIET_MS).unref();
  }

  /** Ends the run that is under way at its next step. The next start does that run again. */
  async stop(): Promise<void> {
    clearTimeout(this.timer);
    this.stopping.abort(shuttingDown());
    await this.running;
  }

  private runPending(): void {
    const { pending } = this;
    this.pending = undefined;
    if (!pending) return;
    this.catchUp(pending.progress).catch(
      (error: unknown) => this.stopping.signal.aborted || this.onError(error),
    );
  }

  private async project(generation: string, range: IndexRange): Promise<void> {
    const db = this.sources.writable;
    // It does not queue behind exports and searches, since writes slow down if it falls too far behind.
    const pause = () => afterPendingConnections().then(() => this.stopping.signal.throwIfAborted());
    const run = { ...range, log: new LogView(range.end, this.sources), pause };
    if (isSqlite(db)) {
      // One transaction would keep every writer out for the whole run. A crash in here leaves rows beyond the
      // checkpoint. They are true of the log, and the next run adds the rest.
      await this.projection.project({ ...run, db });
      await moveCheckpoint(db, this.projection.name, generation, range);
      return;
    }
    // The transaction locks the checkpoint's row, so only one replica does the work. The others poll until it has moved.
    const isDone = await db.transaction().execute(async (tx) => {
      if (!(await lockCheckpoint(tx, this.projection.name))) return false;
      if (await moveCheckpoint(tx, this.projection.name, generation, range))
        await this.projection.project({ ...run, db: tx, pause: keepingAlive(tx, pause) });
      return true;
    });
    if (!isDone) await sleep(POLL_MS).then(pause);
  }
}

import { setMaxListeners } from 'node:events';
import type { Logger } from 'pino';

const LOG_INTERVAL_MS = 60_000;

/** Resolves to true if there is more to do at once. `signal` is aborted at shutdown. */
type Work = (signal: AbortSignal) => Promise<boolean> | Promise<void>;

/** The service's background work. It begins once the service listens, and ends before the store is closed. */
export class Jobs {
  private readonly stopping = new AbortController();
  private readonly loops: (() => Promise<void>)[] = [];
  private running: Promise<void>[] = [];

  constructor(private readonly logger: Logger) {}

  /**
   * Runs `work` again and again, one run at a time, with a pause between runs. A failure is logged and tried again.
   * Call it from a constructor. It gives a function that asks for a run at once.
   */
  every(name: string, pauseMs: number, work: Work): () => void {
    const { signal } = this.stopping;
    let isWanted = false;
    let endPause: (() => void) | undefined;
    let loggedAt = -Infinity;
    const wake = () => {
      isWanted = true;
      endPause?.();
    };
    const report = (error: unknown) => {
      if (signal.aborted || performance.now() < loggedAt + LOG_INTERVAL_MS) return;
      loggedAt = performance.now();
      this.logger.warn({ job: name, error }, 'background work failed, and will be tried again');
    };
    const mayPause = () => !isWanted && !signal.aborted;
    this.loops.push(async () => {
      signal.addEventListener('abort', wake);
      while (!signal.aborted) {
        isWanted = false;
        const hasMore = await work(signal).catch(report);
        // Even with no pause, requests get their turn: SQLite's promises never leave the event loop's iteration.
        await new Promise<void>((resolve) => {
          if (hasMore || !mayPause()) return void setImmediate(resolve);
          const timer = setTimeout(resolve, pauseMs);
          endPause = () => {
            clearTimeout(timer);
            setImmediate(resolve);
          };
        });
        endPause = undefined;
      }
    });
    return wake;
  }

  start(): void {
    setMaxListeners(0, this.stopping.signal);
    this.running = this.loops.map((loop) => loop());
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await Promise.all(this.running);
  }
}

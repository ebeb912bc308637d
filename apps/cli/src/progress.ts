import { SingleBar } from 'cli-progress';

const SHOW_AFTER_MS = 500;

/** A bar on standard error, shown only at a terminal and only once the work has proved to be long. */
export class Progress {
  private readonly startedAt = performance.now();
  private bar?: SingleBar;

  constructor(
    private readonly label: string,
    private readonly unit: 'bytes' | 'entries',
  ) {}

  update(done: number, total?: number): void {
    if (!process.stderr.isTTY || performance.now() - this.startedAt < SHOW_AFTER_MS) return;
    const amount =
      this.unit === 'bytes' ? `${(done / 1e6).toFixed(1)} MB` : `${done.toLocaleString('en')} entries`;
    if (!this.bar) {
      const format = total
        ? `${this.label} [{bar}] {percentage}%  {amount}  {eta_formatted} left`
        : `${this.label}  {amount}`;
      this.bar = new SingleBar({ format, clearOnComplete: true, linewrap: true });
      this.bar.start(total ?? Number.MAX_SAFE_INTEGER, done, { amount });
    }
    this.bar.update(done, { amount });
  }

  /** Takes the bar off the screen. The next update brings it back. */
  clear(): void {
    this.bar?.stop();
    this.bar = undefined;
  }

  async *track(chunks: AsyncIterable<Uint8Array>, total?: number): AsyncGenerator<Uint8Array> {
    let done = 0;
    try {
      for await (const chunk of chunks) {
        this.update((done += chunk.length), total);
        yield chunk;
      }
    } finally {
      this.clear();
    }
  }
}

/** Runs work on a log's entries under a progress bar. */
export function counting<T>(
  label: string,
  work: (onProgress: (done: number, total: number) => void) => Promise<T>,
): Promise<T> {
  const progress = new Progress(label, 'entries');
  return work((done, total) => progress.update(done, total)).finally(() => progress.clear());
}

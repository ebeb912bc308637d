/** Background work that is done at once, and again after each pause. Of failures in a row, only the first is reported. */
export class Periodic {
  private isStopped = false;
  private timer?: NodeJS.Timeout;
  private running?: Promise<void>;
  private isFailing = false;

  constructor(
    private readonly work: () => Promise<void>,
    private readonly pauseMs: number,
    private readonly onError: (error: unknown) => void,
  ) {
    this.schedule(0);
  }

  /** Waits for work that has begun. */
  async stop(): Promise<void> {
    this.isStopped = true;
    clearTimeout(this.timer);
    await this.running;
  }

  private schedule(ms: number): void {
    if (!this.isStopped) this.timer = setTimeout(() => void (this.running = this.run()), ms).unref();
  }

  private async run(): Promise<void> {
    try {
      await this.work();
      this.isFailing = false;
    } catch (error) {
      if (!this.isFailing) this.onError(error);
      this.isFailing = true;
    }
    this.schedule(this.pauseMs);
  }
}

/** Signature checks that may be under way while later lines are read. */
const IN_FLIGHT = 256;

/** Checks that run while later lines are read. If several fail, the one on the earliest line is reported. */
export class PendingChecks {
  /** The line that is being read. */
  line?: number;
  private readonly checks: Promise<unknown>[] = [];
  private earliest?: { error: unknown; line: number };

  get isFull(): boolean {
    return this.checks.length >= 2 * IN_FLIGHT;
  }

  add(check: Promise<unknown>): void {
    const line = this.line ?? 0;
    this.checks.push(
      check.catch((error: unknown) => {
        if (!this.earliest || line < this.earliest.line) this.earliest = { error, line };
      }),
    );
  }

  /** Waits for the oldest checks, and throws if any has failed. */
  async settle(count = IN_FLIGHT): Promise<void> {
    await Promise.all(this.checks.splice(0, count));
    if (this.earliest) throw this.earliest.error;
  }

  /** The failure on the earliest line, given the one that ended the reading. */
  async firstFailure(thrown: unknown): Promise<{ error: unknown; line?: number }> {
    await Promise.all(this.checks);
    return this.earliest ?? { error: thrown, line: this.line };
  }
}

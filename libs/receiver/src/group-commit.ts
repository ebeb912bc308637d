/** Keeps a statement well under each database's limit on parameters. */
const MAX_ROWS = 1000;

interface Group<Row, Result> {
  rows: Row[];
  written: Promise<Result>;
}

/**
 * Group commit: the rows added in one turn of the event loop are written together, so that they share one flush to
 * disk. Each caller hears only once its own rows are written, and if the write fails, so does every caller in it.
 */
export class GroupCommit<Row, Result> {
  private open?: Group<Row, Result>;
  private readonly underWay = new Set<Promise<unknown>>();

  constructor(private readonly write: (rows: Row[]) => Promise<Result>) {}

  /** Gives the result of the whole group's write. One caller's rows are never split between groups. */
  add(rows: readonly Row[]): Promise<Result> {
    if (!this.open || this.open.rows.length + rows.length > MAX_ROWS) this.open = this.newGroup();
    for (const row of rows) this.open.rows.push(row);
    return this.open.written;
  }

  /** Waits until everything added so far is written, or has failed. */
  async settled(): Promise<void> {
    await Promise.allSettled(this.underWay);
  }

  private newGroup(): Group<Row, Result> {
    const rows: Row[] = [];
    const written: Promise<Result> = new Promise((resolve) => setImmediate(resolve))
      .then(() => {
        if (this.open?.rows === rows) this.open = undefined;
        return this.write(rows);
      })
      .finally(() => this.underWay.delete(written));
    this.underWay.add(written);
    return { rows, written };
  }
}

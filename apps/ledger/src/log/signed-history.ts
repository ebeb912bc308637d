import { run, type State, type StateTables } from '#storage';
import type { Checkpoint, TreeHead } from '#tlog';

export interface LastSigned extends TreeHead {
  /** The clock's high-water mark. */
  reached: number;
}

/** What the ledger has put its name to, kept apart from the log so that a log that goes back is noticed. */
export class SignedHistory {
  constructor(private readonly state: State) {}

  async last(): Promise<LastSigned> {
    const { rows } = await run<{ size: number | null; root: Uint8Array | null; reached: number }>(
      this.state,
      'select size, root, reached from clock left join checkpoints on size = (select max(size) from checkpoints)',
    );
    return {
      size: rows[0]?.size ?? 0,
      root: rows[0]?.root ?? new Uint8Array(),
      reached: rows[0]?.reached ?? 0,
    };
  }

  /** Stores a checkpoint as the successor of the one at size `previous`. False if that has a successor already. */
  async extend(previous: number, { size, root, note }: Checkpoint, at: number): Promise<boolean> {
    const text = 'insert into checkpoints values ($1, $2, $3, $4, $5) on conflict do nothing';
    return Boolean((await run(this.state, text, size, previous, root, note, at)).numAffectedRows);
  }

  async reach(time: number): Promise<void> {
    await this.state.updateTable('clock').set({ reached: time }).where('reached', '<', time).execute();
  }

  page(after: number, limit: number): Promise<StateTables['checkpoints'][]> {
    return this.state
      .selectFrom('checkpoints')
      .selectAll()
      .where('size', '>', after)
      .orderBy('size')
      .limit(limit)
      .execute();
  }
}

import { Unavailable } from '#api';
import { run } from '#sql';
import type { State, StateTables } from '#storage';
import type { Checkpoint, TreeHead } from '#tlog';

/** The `size` of the row that takes the place of the next checkpoint, so that there can be none. */
const FENCE = -1;

export interface LastSigned extends TreeHead {
  /** The latest time at which some replica has reported a scheduled revocation as in force. */
  highWaterMark: number;
}

/** Every checkpoint that the ledger has signed. It is kept apart from the log, so that a log that goes back is noticed. */
export class CheckpointStore {
  constructor(private readonly state: State) {}

  async last(): Promise<LastSigned> {
    const { fence, ...last } = await this.inspect();
    if (fence !== undefined) throw new Unavailable('LOG_MOVED', `these stores sign nothing: ${fence}`);
    return last;
  }

  async inspect(): Promise<LastSigned & { fence?: string }> {
    const { rows } = await run<{
      size: number | null;
      root: Uint8Array | null;
      reached: number;
      fence: string | null;
    }>(
      this.state,
      `select size, root, reached, (select note from checkpoints where size = ${FENCE}) as fence
       from clock left join checkpoints on size > 0 and size = (select max(size) from checkpoints)`,
    );
    const [row] = rows;
    return {
      size: row?.size ?? 0,
      root: row?.root ?? new Uint8Array(),
      highWaterMark: row?.reached ?? 0,
      fence: row?.fence ?? undefined,
    };
  }

  /** Stores a checkpoint as the successor of the one at size `previous`. False if that has a successor already. */
  async extend(
    previous: number,
    { size, root, note }: Pick<Checkpoint, 'size' | 'root' | 'note'>,
    at: number,
  ): Promise<boolean> {
    const text = 'insert into checkpoints values ($1, $2, $3, $4, $5) on conflict do nothing';
    return Boolean((await run(this.state, text, size, previous, root, note, at)).numAffectedRows);
  }

  /** Stops every replica on this state from signing anything more. Gives the reason of the fence that then stands. */
  async fence(reason: string): Promise<string> {
    for (;;) {
      const { size, fence } = await this.inspect();
      if (fence !== undefined) return fence;
      await this.extend(size, { size: FENCE, root: Buffer.alloc(0), note: reason }, Date.now());
    }
  }

  /** Gives the fence that stands another reason, with no moment at which there is none. */
  async refence(reason: string): Promise<void> {
    await this.state.updateTable('checkpoints').set({ note: reason }).where('size', '=', FENCE).execute();
  }

  async unfence(): Promise<void> {
    await this.state.deleteFrom('checkpoints').where('size', '=', FENCE).execute();
  }

  async raiseHighWaterMark(time: number): Promise<void> {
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

import { sql } from 'kysely';
import { equalBytes } from '#bytes';
import { Refusal } from '#hacp';
import { insertAll } from '#sql';
import { readFrom, STATE_TABLES, type EventStore, type State, type StateTables } from '#storage';
import { claimsAmong, withoutBody } from '../core/format/erased.js';
import type { OpenOptions } from '../core/open.js';
import { CheckpointStore } from '../core/sign/checkpoint-store.js';
import { forgetCompletion, type ErasureOf } from './erased-bodies.js';

const PAGE = 2048;

/**
 * Copies the events that the target lacks, up to `size` or else the source's head, without the bodies that are erased.
 * Gives the index of the last erasure that the copy needs to account for them, or 0.
 */
export async function copyEvents(
  source: EventStore,
  target: EventStore,
  { onProgress, size: wanted, erasureOf }: OpenOptions & { size?: number; erasureOf?: ErasureOf },
): Promise<number> {
  const { size: copied, last } = await target.head();
  const { size: available } = await source.head();
  const [expected] = last && copied <= available ? await source.read([copied - 1]) : [];
  // Either may have lost its body. Everything else about the two must be the same.
  const outline = (event: Uint8Array) => withoutBody(event, copied - 1, 1);
  if (last && !(expected && equalBytes(outline(expected), outline(last))))
    throw new Refusal('TARGET_IN_USE', "the target's event store holds another log");

  let lastErasure = 0;
  for (let next = copied, size = wanted ?? available; next < size;) {
    const events = (await readFrom(source, next, size)).map((event, i) => {
      const erasure = erasureOf?.(next + i);
      return erasure === undefined ? event : withoutBody(event, next + i, erasure);
    });
    lastErasure = Math.max(lastErasure, ...claimsAmong(events, next).values());
    await appendAll(target, next, events);
    next += events.length;
    onProgress?.(next, size);
  }
  return lastErasure;
}

/** Appends in as many parts as the store needs. Nothing else may be writing to it. */
export async function appendAll(
  target: EventStore,
  size: number,
  events: readonly Uint8Array[],
): Promise<void> {
  for (let start = 0, end = 0; start < events.length; start = end) {
    let room = target.maxAppendBytes;
    while (end < events.length && ((room -= (events[end]?.length ?? 0) + 100) >= 0 || end === start)) end++;
    if ((await target.append(size + start, events.slice(start, end))) === 'conflict')
      throw new Refusal('TARGET_IN_USE', 'something else is writing to the target');
  }
}

export interface StateCopy {
  /** The reason of a fence to leave on the target. Without it the target can sign afterwards. */
  fence?: string;
  except?: (keyof StateTables)[];
  /** Changes the copy before anything can use it. */
  amend?: (copy: State) => Promise<void>;
}

/** Replaces the target's state, in one transaction. The order of `STATE_TABLES` makes that safe while the source runs. */
export function copyState(
  source: State,
  target: State,
  { fence, except = [], amend }: StateCopy = {},
): Promise<void> {
  return target.transaction().execute(async (tx) => {
    for (const [table, key] of Object.entries(STATE_TABLES)) {
      if (except.some((name) => name === table)) continue;
      await sql`delete from ${sql.table(table)}`.execute(tx);
      for (let after = sql`true`; ;) {
        const page = sql<
          Record<string, unknown>
        >`select * from ${sql.table(table)} where ${after} order by ${sql.ref(key)} limit ${PAGE}`;
        const { rows } = await page.execute(source);
        await insertAll(tx, table, rows);
        if (rows.length < PAGE) break;
        after = sql`${sql.ref(key)} > ${rows.at(-1)?.[key]}`;
      }
    }
    await forgetCompletion(tx);
    await amend?.(tx);
    const history = new CheckpointStore(tx);
    await history.unfence();
    if (fence !== undefined) await history.fence(fence);
  });
}

import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { run } from '#sql';
import { writeBookmark, type State } from '#storage';
import { ROOM_BOOKMARK } from '../sequence/room.js';

// A roll call asks every running replica a question through the state, since replicas have no address of each other.

const BOOKMARK = 'roll call';
/** How often a replica looks for a call. */
export const LISTEN_MS = 500;
/** A replica that has not heard a call after this long is taken to have been killed. */
const SILENCE_MS = 5000;
/** One that has heard it may be waiting for a secret manager. */
const ANSWER_MS = 60_000;
const POLL_MS = 50;

export interface Answer {
  /** The replica's clock. */
  now: number;
  /** The public halves, in base64, of the private keys that it would find if it were restarted. */
  keys: string[];
  /** Why it found none. */
  failure?: string;
}

export interface Roll {
  /** When the call began, by `performance.now()`. */
  calledAt: number;
  /** `answer` is absent for a replica that heard the call and did not answer in time. */
  running: { name: string; answer?: Answer }[];
  /** The names of those that did not stop cleanly and did not hear the call. They are taken off the list. */
  silent: string[];
}

/** Calls every replica, and waits for their answers. Only one call may be under way. */
export async function callRoll(state: State): Promise<Roll> {
  const [call, began] = [randomUUID(), performance.now()];
  await writeBookmark(state, BOOKMARK, call);
  for (; ; await sleep(POLL_MS)) {
    const waited = performance.now() - began;
    const rows = await state.selectFrom('replicas').selectAll().orderBy('name').execute();
    const isAwaited = ({ heard, answer }: (typeof rows)[number]) =>
      heard === call ? answer === null && waited < ANSWER_MS : waited < SILENCE_MS;
    if (rows.some(isAwaited)) continue;

    await run(state, 'delete from replicas where heard <> $1', call);
    await run(state, 'delete from bookmarks where name = $1', BOOKMARK);
    return {
      calledAt: began,
      running: rows
        .filter(({ heard }) => heard === call)
        .map(({ name, answer }) => ({ name, answer: answer ? (JSON.parse(answer) as Answer) : undefined })),
      silent: rows.filter(({ heard }) => heard !== call).map(({ name }) => name),
    };
  }
}

/** What a replica does when it is called. */
export interface Listener {
  answer(): Promise<Answer>;
  makeRoom(isWanted: boolean): void;
}

/** One replica's place on the list. While nobody calls, it costs one read for each `listen` and no write. */
export class Attendance {
  private readonly id = randomUUID();
  /** The last request for room that it saw, or `null` for none. One that was there before it started is stale. */
  private room?: string | null;

  constructor(
    private readonly state: State,
    private readonly name: string,
  ) {}

  /** Puts the replica on the list, unless it is there. */
  async enrol(): Promise<void> {
    const text = "insert into replicas values ($1, $2, '', null) on conflict do nothing";
    await run(this.state, text, this.id, this.name);
  }

  /** Answers the call that is under way, if there is one that it has not answered. */
  async listen(listener: Listener): Promise<void> {
    const text = `select (select value from bookmarks where name = $1) as called,
      (select value from bookmarks where name = $2) as room, heard, answer from clock left join replicas on id = $3`;
    type Row = Record<'called' | 'room' | 'heard' | 'answer', string | null>;
    const [row] = (await run<Row>(this.state, text, BOOKMARK, ROOM_BOOKMARK, this.id)).rows;
    if (this.room !== undefined && this.room !== row?.room) listener.makeRoom(Boolean(row?.room));
    this.room = row?.room;
    // It was stalled during an earlier call, and so was taken for dead.
    if (row?.heard === null) await this.enrol();
    const call = row?.called ? (JSON.parse(row.called) as string) : undefined;
    if (call === undefined || (call === row?.heard && row.answer !== null)) return;
    const write = 'update replicas set heard = $1, answer = $2 where id = $3';
    await run(this.state, write, call, null, this.id);
    await run(this.state, write, call, JSON.stringify(await listener.answer()), this.id);
  }

  async leave(): Promise<void> {
    await run(this.state, 'delete from replicas where id = $1', this.id);
  }
}

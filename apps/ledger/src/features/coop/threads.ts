import type { LoggedInteraction } from '#api';
import { isConfirmation, preempts } from '#audit';
import { decisiveEntries, interactionOf, isRejection, messageOf, type LogEntry } from '#hcp';
import { groupBy, Groups, unique } from '#rules';
import { yieldToRequests } from '#scheduling';
import type { Caller } from '#service';
import { slices } from '#sql';
import type { LogView } from '../../core/index.js';
import type { Sessions } from './sessions.js';

export const ENTRIES_AT_ONCE = 32;

/**
 * One entry can begin up to 1,001 interactions, more than a page should hold. So a cursor is a log index plus a
 * fraction, which counts the interactions of the next entry that have been given. A power of two keeps it exact.
 */
const CURSOR_STEP = 1 / 1024;

/** An interaction, and the cursor from which a search goes on after it. */
export interface Found {
  item: LoggedInteraction;
  cursor: number;
}

/** The entries that share one refId of one session, before they are read. */
export interface Thread {
  session: string;
  refId: string | null;
  /** In log order. */
  members: number[];
  /** The entry through which it was found. */
  foundAt: number;
  cursor: number;
}

/**
 * Finds and joins the threads of one snapshot, for one caller and one request. Entries are indexed by a tag, which is a
 * hash of the refId under the session's key. A session's `blank` is its tag for the empty refId.
 */
export class Threads {
  /** The members of long threads, by tag. Each of their entries leads to them, and would otherwise load them again. */
  private readonly long = new Map<string, number[]>();
  /** The threads whose questions have been given. */
  private readonly asked = new WeakSet<number[]>();
  /** By a session's tag for the empty refId: the entries that are filed under it, by the tags that they belong to. */
  private readonly misfiled = new Map<string, Groups<string, number>>();

  constructor(
    private readonly sessions: Sessions,
    private readonly snapshot: LogView,
    private readonly caller: Caller,
    private readonly signal?: AbortSignal,
  ) {}

  /** The interactions that one entry is part of. */
  async *around(index: number): AsyncGenerator<Found> {
    yield* this.join(await this.of([index]));
  }

  /** The entries that ask what these entries answer. Whether typed text is a rejection depends on its question. */
  async questionsOf(answers: readonly number[]): Promise<number[]> {
    const questions: number[] = [];
    for (const indexes of slices(answers, ENTRIES_AT_ONCE)) {
      const threads = await this.of(indexes, needsItsQuestion);
      const unasked = unique(threads.map(({ members }) => members)).filter(
        (members) => !this.asked.has(members),
      );
      for (const members of unasked) this.asked.add(members);
      for (const some of slices(unique(unasked.flat()), ENTRIES_AT_ONCE))
        for (const { index, message } of (await this.read(some)).values())
          if (message.role === 'question') questions.push(index);
    }
    return questions;
  }

  /** For those of these entries that are confirmations, the first entry that keeps a later answer from approving each. */
  async preemptionsOf(cited: readonly number[]): Promise<Map<number, number>> {
    const found = new Map<number, number>();
    for (const indexes of slices(cited, ENTRIES_AT_ONCE)) {
      const threads = await this.of(indexes, ({ payload }) => isConfirmation(payload));
      for (const [members, same] of groupBy(threads, (thread) => thread.members)) {
        const open = await this.read(same.map(({ foundAt }) => foundAt));
        for (const some of slices(members, ENTRIES_AT_ONCE)) {
          if (open.size === 0) break;
          for (const other of (await this.read(some)).values())
            for (const { index, record } of open.values())
              if (preempts(other.record.entry, record.entry) && open.delete(index))
                found.set(index, other.index);
          await yieldToRequests(this.signal);
        }
      }
    }
    return found;
  }

  async of(indexes: readonly number[], wanted: (entry: LogEntry) => boolean = () => true): Promise<Thread[]> {
    const own = [...(await this.read(indexes)).values()].filter(({ record }) => wanted(record.entry));
    const seeds = own.flatMap(({ index, record: { session }, message, cipher }) => {
      // An entry that names no refId stands alone.
      const refIds = message.refIds.length > 0 ? message.refIds : [null];
      const blank = cipher.tag('interaction', '');
      return refIds.map((refId, n) => {
        const tag = refId === null ? undefined : cipher.tag('interaction', refId);
        return { session, refId, tag, blank, foundAt: index, cursor: index - 1 + (n + 1) * CURSOR_STEP };
      });
    });
    const blanks = new Map(
      seeds.flatMap(({ tag, blank }) =>
        tag === undefined || this.long.has(tag) ? [] : [[tag, blank] as const],
      ),
    );
    const members = await this.membersOf(blanks);
    return seeds.map(({ tag = '', blank, ...thread }) => ({
      ...thread,
      members: this.long.get(tag) ?? members.get(tag) ?? [thread.foundAt],
    }));
  }

  /** The entries with each of some tags, in log order. Each tag comes with its session's tag for the empty refId. */
  private async membersOf(blanks: Map<string, string>): Promise<Map<string, number[]>> {
    const newBlanks = unique(blanks.values()).filter((blank) => !this.misfiled.has(blank));
    const filed = await this.snapshot.facts.mentioning('interaction', [...blanks.keys(), ...newBlanks]);

    // Version 0.1 filed an error whose `data.refId` is empty under that, and not under its `id`. Its header cannot change.
    for (const blank of newBlanks.filter((each) => filed.has(each))) {
      const byTag = new Groups<string, number>();
      for (const some of slices(filed.of(blank), ENTRIES_AT_ONCE))
        for (const { index, message, cipher } of (await this.read(some)).values())
          for (const refId of message.refIds) byTag.add(cipher.tag('interaction', refId), index);
      this.misfiled.set(blank, byTag);
    }

    const members = new Map<string, number[]>();
    for (const [tag, blank] of blanks) {
      const all = unique([
        ...(tag === blank ? [] : filed.of(tag)),
        ...(this.misfiled.get(blank)?.of(tag) ?? []),
      ]).sort((a, b) => a - b);
      if (all.length > 0) (all.length > ENTRIES_AT_ONCE ? this.long : members).set(tag, all);
    }
    return members;
  }

  /** Reads a few entries at a time, and keeps only those that decide a thread: a writer can make one of any length. */
  async *join(threads: readonly Thread[]): AsyncGenerator<Found> {
    const order = threads.flatMap(({ members }) => members);
    let bodies: Awaited<ReturnType<Threads['read']>> | undefined;
    let [position, readUpTo] = [0, 0];
    for (const { session, refId, members, cursor } of threads) {
      let decisive: LogEntry[] = [];
      const entries: LoggedInteraction['entries'] = [];
      for (const index of members) {
        if (position++ === readUpTo) {
          if (bodies) await yieldToRequests(this.signal);
          bodies = await this.read(unique(order.slice(readUpTo, (readUpTo += 2 * ENTRIES_AT_ONCE))));
        }
        const body = bodies?.get(index);
        if (!body) continue;
        entries.push({ index, digest: body.digest, submitter: body.submitter });
        if (decisive.push(body.record.entry) > ENTRIES_AT_ONCE) decisive = decisiveEntries(decisive);
      }
      const interaction = interactionOf(refId, decisive);
      if (interaction) yield { item: { session, ...interaction, entries }, cursor };
    }
  }

  /** Those of these entries that the caller may read, by index. */
  private async read(indexes: readonly number[]) {
    const { snapshot, caller } = this;
    const events = await snapshot.events(indexes);
    const bodies = await this.sessions.decrypt(snapshot, events, caller);
    return new Map(
      events.flatMap(({ entry: { index }, leaf: { digest } }) => {
        const body = bodies.get(index);
        return body
          ? [[index, { ...body, index, digest, message: messageOf(body.record.entry) }] as const]
          : [];
      }),
    );
  }
}

const needsItsQuestion = (entry: LogEntry): boolean =>
  messageOf(entry).role === 'text' && !isRejection(entry);

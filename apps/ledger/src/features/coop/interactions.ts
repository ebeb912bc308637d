import { Injectable } from '@nestjs/common';
import type { InteractionQuery, LoggedInteraction } from '#api';
import { yieldToRequests } from '#scheduling';
import type { Caller } from '#service';
import { slices } from '#sql';
import { Reader } from '../../access/index.js';
import type { LogView, Scan, Snapshot } from '../../core/index.js';
import { sessionDigestOf } from './encrypt-entry.js';
import { Sessions } from './sessions.js';
import { ENTRIES_AT_ONCE, Threads, type Found, type Thread } from './threads.js';

/** Joins Co-Op entries as they are read. The read models hold only which entries belong together, and no text. */
@Injectable()
export class Interactions {
  constructor(private readonly sessions: Sessions) {}

  /** Interactions in the order of their first entries in the log or, for a Decision, of the entries that it cites. */
  async *search(
    snapshot: Snapshot,
    query: InteractionQuery,
    caller: Caller,
    { cursor = -1, signal }: Pick<Scan, 'cursor' | 'signal'>,
  ): AsyncGenerator<Found> {
    const { session, decision, outcome, from, to } = query;
    const matches = (each: LoggedInteraction) =>
      (outcome ?? each.outcome) === each.outcome &&
      (session ?? each.session) === each.session &&
      !(from && Date.parse(each.startedAt) < Date.parse(from)) &&
      !(to && Date.parse(each.startedAt) >= Date.parse(to));
    const cited = decision === undefined ? undefined : new Set(await evidenceOf(snapshot, decision, caller));
    const isNew = ({ members, foundAt, cursor: own }: Thread) =>
      own > cursor && foundAt === members.find((index) => cited?.has(index) ?? true);

    const threads = this.threadsIn(snapshot, caller, signal);
    for await (const some of cited ? [[...cited]] : entriesAfter(snapshot, session, Math.floor(cursor))) {
      for (const indexes of slices(some, ENTRIES_AT_ONCE)) {
        const fresh = (await threads.of(indexes)).filter(isNew);
        for await (const found of threads.join(fresh)) if (matches(found.item)) yield found;
        await yieldToRequests(signal);
      }
    }
  }

  threadsIn(snapshot: LogView, caller: Caller, signal?: AbortSignal): Threads {
    return new Threads(this.sessions, snapshot, caller, signal);
  }
}

/** Who may read an entry is settled where it is decrypted. */
async function* entriesAfter(
  snapshot: Snapshot,
  session: string | undefined,
  cursor: number,
): AsyncGenerator<number[]> {
  const reader = await Reader.of(snapshot);
  const id = session === undefined ? undefined : sessionDigestOf(session);
  for await (const rows of reader.scan(reader.searchFor({ kind: 'coop', id }), { cursor }))
    yield rows.map(({ idx }) => idx);
}

async function evidenceOf(snapshot: Snapshot, decisionId: string, { parties }: Caller): Promise<number[]> {
  const links = [...(await snapshot.facts.links([decisionId])).values()];
  const visible = await (await Reader.of(snapshot, parties)).onlyVisible(links);
  return (await snapshot.coopEvidenceOf(visible.map(({ index }) => index))).sort((a, b) => a - b);
}

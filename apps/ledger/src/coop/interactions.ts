import { Injectable } from '@nestjs/common';
import type { InteractionQuery, LoggedInteraction } from '#client';
import { interactionOf, messageOf } from '#hcp';
import { unique } from '#rules';
import { slices } from '#storage';
import { equals, filtersOf } from '../audit/filters.js';
import { Reader } from '../audit/reader.js';
import type { Caller } from '../http/route.js';
import type { Snapshot } from '../log/snapshot.js';
import { spareTime } from '../turns/spare-time.js';
import { sessionDigestOf } from './seal-entry.js';
import { Sessions } from './sessions.js';

const ENTRIES_AT_ONCE = 32;

/** Some interactions, and the last log index that was looked at to find them. */
export interface Found {
  items: LoggedInteraction[];
  cursor: number;
}

/** Joins Co-Op entries as they are read. The read models hold only which entries belong together, and no text. */
@Injectable()
export class Interactions {
  constructor(private readonly sessions: Sessions) {}

  /** Interactions in the order of their first entries in the log. */
  async *search(
    snapshot: Snapshot,
    query: InteractionQuery,
    caller: Caller,
    cursor?: number,
  ): AsyncGenerator<Found> {
    const { session, decision, outcome, from, to } = query;
    const matches = (each: LoggedInteraction) =>
      (outcome ?? each.outcome) === each.outcome &&
      (session ?? each.session) === each.session &&
      !(from && Date.parse(each.startedAt) < Date.parse(from)) &&
      !(to && Date.parse(each.startedAt) >= Date.parse(to));

    if (decision !== undefined) {
      const items = await this.around(snapshot, await evidenceOf(snapshot, decision, caller), caller);
      if (cursor === undefined) yield { items: items.filter(matches), cursor: snapshot.size };
      return;
    }
    // Who may read an entry is settled where it is decrypted.
    const filters = [
      ...filtersOf({ kind: 'coop' }),
      ...(session === undefined ? [] : [equals('id', sessionDigestOf(session))]),
    ];
    for await (const rows of (await Reader.of(snapshot)).scan(filters, { cursor })) {
      for (const indexes of slices(
        rows.map(({ idx }) => idx),
        ENTRIES_AT_ONCE,
      )) {
        const items = (await this.around(snapshot, indexes, caller)).filter((each) =>
          indexes.includes(each.entries[0]?.index ?? -1),
        );
        yield { items: items.filter(matches), cursor: indexes.at(-1) ?? 0 };
        await spareTime();
      }
    }
  }

  /** The interactions that these entries are part of. */
  async around(snapshot: Snapshot, indexes: readonly number[], caller: Caller): Promise<LoggedInteraction[]> {
    const own = await this.read(snapshot, indexes, caller);
    const seeds = [...own].flatMap(([index, { record, cipher }]) => {
      const { refIds } = messageOf(record.entry);
      // An entry that names no refId stands alone.
      const tagged =
        refIds.length === 0
          ? [{ refId: null, tag: `alone ${index}` }]
          : refIds.map((refId) => ({ refId, tag: cipher.tag('interaction', refId) }));
      return tagged.map((each) => ({ ...each, index, session: record.session }));
    });
    const members = await snapshot.facts.mentioning(
      'interaction',
      seeds.map(({ tag }) => tag),
    );
    const others = unique([...members.values()].flat()).filter((index) => !own.has(index));
    const bodies = new Map([...own, ...(await this.read(snapshot, others, caller))]);

    return [...new Map(seeds.map((seed) => [seed.tag, seed])).values()].flatMap(
      ({ refId, tag, index, session }) => {
        const parts = (members.get(tag) ?? [index]).flatMap((member) => bodies.get(member) ?? []);
        const interaction = interactionOf(
          refId,
          parts.map(({ record }) => record.entry),
        );
        return interaction
          ? [
              {
                session,
                ...interaction,
                entries: parts.map(({ index, digest, submitter }) => ({ index, digest, submitter })),
              },
            ]
          : [];
      },
    );
  }

  private async read(snapshot: Snapshot, indexes: readonly number[], caller: Caller) {
    const events = await snapshot.events(indexes);
    const bodies = await this.sessions.decrypt(snapshot, events, caller);
    return new Map(
      events.flatMap(({ entry: { index }, leaf: { digest } }) => {
        const body = bodies.get(index);
        return body ? [[index, { ...body, index, digest }] as const] : [];
      }),
    );
  }
}

async function evidenceOf(snapshot: Snapshot, decisionId: string, { parties }: Caller): Promise<number[]> {
  const link = (await snapshot.facts.links([decisionId])).get(decisionId);
  const { visible } = await (await Reader.of(snapshot, parties)).lookUp('idx', link ? [link.index] : []);
  return snapshot.coopEvidenceOf(visible.map(({ idx }) => idx));
}

import { setTimeout as sleep } from 'node:timers/promises';
import { Inject, Injectable } from '@nestjs/common';
import { sha256, toHex } from '#bytes';
import { unique } from '#rules';
import { coalesce } from '#scheduling';
import { insertAll, selectIn } from '#sql';
import type { State, StateTables } from '#storage';
import { STATE } from '../../config/state.js';

export type MirrorRow = StateTables['mirrors'];

/** Three of a mirror's reports in a row have not come. */
export const SILENT_AFTER_MS = 50_000;
/** By then a mirror that is cut off has closed, even under the longest freshness window, which is an hour. */
const FORGET_AFTER_MS = 3_600_000 + SILENT_AFTER_MS;
/** A report that a mirror's sign-off has overtaken must not bring the mirror back. */
const KEEP_STOPPED_MS = 60_000;
export const MAX_MIRRORS_PER_TOKEN = 1000;
/** What is heard within this time is stored together, so the rate of writes does not grow with the number of mirrors. */
const GROUP_MS = 100;

/** What was heard from a follower of the feed. */
export interface Heard {
  token: string;
  /** Absent if the follower does not say which mirror it is. All such followers of one token share a row. */
  secret?: string;
  name?: string;
  count?: number;
  stopped?: boolean;
}

/** A hash, so that neither another token nor a reader of the list can speak for a mirror. */
export const mirrorIdOf = ({ token, secret }: Heard): string =>
  `mir_${toHex(sha256(JSON.stringify([token, secret ?? null]))).slice(0, 24)}`;

const UPSERT = `on conflict (id) do update set heard_at = excluded.heard_at, expires_at = excluded.expires_at,
  stopped = excluded.stopped, held = coalesce(excluded.held, mirrors.held), name = coalesce(excluded.name, mirrors.name)
  where mirrors.stopped = 0`;

/** The followers of the feed, in the state, so that every replica knows those that reach any other. */
@Injectable()
export class Mirrors {
  private readonly storeTogether = coalesce((all: Heard[]) => this.store(all), {
    wait: () => sleep(GROUP_MS),
  });

  constructor(@Inject(STATE) private readonly state: State) {}

  /** False if the token has too many mirrors. This one then counts among its followers that report nothing. */
  note(heard: Heard): Promise<boolean> {
    return this.storeTogether('', heard);
  }

  list(): Promise<MirrorRow[]> {
    return this.state
      .selectFrom('mirrors')
      .selectAll()
      .where('expires_at', '>', Date.now())
      .where('stopped', '=', 0)
      .orderBy('id')
      .execute();
  }

  async forget(id: string): Promise<void> {
    await this.state.deleteFrom('mirrors').where('id', '=', id).execute();
  }

  private async store(all: Heard[]): Promise<boolean[]> {
    const now = Date.now();
    const idsOf = await this.idsByToken(unique(all.map(({ token }) => token)), now);
    const rows = new Map<string, MirrorRow>();
    let isGrowing = false;
    const kept = all.map((heard) => {
      const ids = idsOf.get(heard.token) as Set<string>;
      const hasRoom = ids.has(mirrorIdOf(heard)) || ids.size < MAX_MIRRORS_PER_TOKEN;
      const row = rowOf(hasRoom ? heard : { token: heard.token }, now);
      isGrowing ||= !ids.has(row.id);
      ids.add(row.id);
      const earlier = rows.get(row.id) ?? row;
      if (!earlier.stopped || earlier === row)
        rows.set(row.id, { ...row, name: row.name ?? earlier.name, held: row.held ?? earlier.held });
      return hasRoom;
    });

    if (isGrowing) await this.state.deleteFrom('mirrors').where('expires_at', '<=', now).execute();
    // In the order of their ids, so that two replicas cannot deadlock.
    const sorted = [...rows.values()].sort((a, b) => (a.id < b.id ? -1 : 1));
    await insertAll(this.state, 'mirrors', sorted, UPSERT);
    return kept;
  }

  private async idsByToken(tokens: string[], now: number): Promise<Map<string, Set<string>>> {
    const text = (list: string) => `select id, token from mirrors where expires_at > $1 and token in ${list}`;
    const ids = new Map(tokens.map((token) => [token, new Set<string>()]));
    for (const { id, token } of await selectIn<MirrorRow>(this.state, text, tokens, [now]))
      ids.get(token)?.add(id);
    return ids;
  }
}

const rowOf = (heard: Heard, now: number): MirrorRow => ({
  id: mirrorIdOf(heard),
  token: heard.token,
  name: heard.name === undefined ? null : JSON.stringify(heard.name),
  held: heard.count ?? null,
  stopped: heard.stopped ? 1 : 0,
  heard_at: now,
  expires_at: now + (heard.stopped ? KEEP_STOPPED_MS : FORGET_AFTER_MS),
});

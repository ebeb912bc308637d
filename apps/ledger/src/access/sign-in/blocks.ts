import { hash } from 'node:crypto';
import { Inject, Injectable } from '@nestjs/common';
import type { SignInBlock } from '#api';
import { unique } from '#rules';
import { coalesce } from '#scheduling';
import { selectIn } from '#sql';
import type { State } from '#storage';
import { STATE } from '../../config/state.js';

/** The id of the block on an identity. That of the block on a subject is its pseudonym. */
export const blockIdOf = (identity: string): string => `blk_${hash('sha256', identity).slice(0, 32)}`;

/** Those whose tokens from the provider are refused. Nothing is cached, so a block holds on every replica at once. */
@Injectable()
export class Blocks {
  /** All the requests that arrive in one iteration of the event loop share one query. */
  private readonly lookUpShared = coalesce(async (groups: string[][]) => {
    const text = (list: string) => `select id from sign_in_blocks where id in ${list}`;
    const rows = await selectIn<{ id: string }>(this.state, text, unique(groups.flat()));
    const blocked = new Set(rows.map(({ id }) => id));
    return groups.map((ids) => ids.find((id) => blocked.has(id)));
  });

  constructor(@Inject(STATE) private readonly state: State) {}

  /** The first of these ids that is blocked. */
  firstOf(ids: string[]): Promise<string | undefined> {
    return this.lookUpShared('', ids);
  }

  /** A block that is there already stays as it is. */
  async place(who: { identity: string } | { pseudonym: string }, createdBy: string): Promise<SignInBlock> {
    const block = 'pseudonym' in who ? { id: who.pseudonym } : { id: blockIdOf(who.identity), ...who };
    const details = JSON.stringify({ ...block, createdBy, createdAt: new Date().toISOString() });
    const row = await this.state
      .insertInto('sign_in_blocks')
      .values({ id: block.id, details })
      .onConflict((conflict) => conflict.column('id').doUpdateSet({ id: block.id }))
      .returning('details')
      .executeTakeFirstOrThrow();
    return JSON.parse(row.details) as SignInBlock;
  }

  async list(): Promise<SignInBlock[]> {
    const rows = await this.state.selectFrom('sign_in_blocks').select('details').execute();
    return rows
      .map(({ details }) => JSON.parse(details) as SignInBlock)
      .sort((a, b) => a.createdAt.localeCompare(b.createdAt));
  }

  /** False if there is no such block. */
  async lift(id: string): Promise<boolean> {
    if (!/^\w+$/.test(id)) return false;
    const { numDeletedRows } = await this.state
      .deleteFrom('sign_in_blocks')
      .where('id', '=', id)
      .executeTakeFirst();
    return numDeletedRows > 0;
  }
}

import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Kysely } from 'kysely';
import { scrubTables } from '#sql';
import type { StoredAction } from '../actions/stored-action.js';
import type { ErasedStore, IsErased } from '../erasures.js';
import { NEVER } from '../outbox.js';
import type { Tables } from './schema.js';

const CURSOR = 'erasures';
const PAGE = 100;

/** `ErasedStore` in SQL. It reads every row, since an index by Mandate would slow each action down for the sake of a rare job. */
export class ErasedRows implements ErasedStore {
  constructor(private readonly db: Kysely<Tables>) {}

  async cursor(): Promise<string | undefined> {
    const row = await this.db
      .selectFrom('hacp_cursors')
      .select('value')
      .where('name', '=', CURSOR)
      .executeTakeFirst();
    return row?.value;
  }

  async advance(value: string): Promise<void> {
    await this.db
      .insertInto('hacp_cursors')
      .values({ name: CURSOR, value })
      .onConflict((row) => row.column('name').doUpdateSet({ value }))
      .execute();
  }

  async forget(isErased: IsErased, onUnsettled: (actionDigest: string) => void): Promise<boolean> {
    const isUnder = (record = '{}') => isErased((JSON.parse(record) as { mandateRef?: string }).mandateRef);
    let isComplete = true;
    for await (const { digest, state, holder, json } of this.rows('hacp_actions')) {
      const { audience, envelope, review, receipt } = JSON.parse(json) as StoredAction;
      if (!isUnder(receipt ?? review ?? envelope)) continue;
      // The row itself stays, since it is what bars a second run.
      const { numUpdatedRows } = await this.db
        .updateTable('hacp_actions')
        .set({ state: 'done', json: JSON.stringify({ audience }) })
        .where('digest', '=', digest)
        .where('holder', '=', holder)
        .where('state', 'not in', ['reserving', 'running'])
        .executeTakeFirst();
      if (numUpdatedRows === 0n) isComplete = false;
      else if (state === 'unknown') onUnsettled(digest);
    }
    // What the ledger can still take is left to reach it: a late Receipt is evidence.
    for await (const { digest, json, due_at } of this.rows('hacp_outbox'))
      if (due_at === NEVER && isUnder(json))
        await this.db.deleteFrom('hacp_outbox').where('digest', '=', digest).execute();
    // Even if no row matched: one that was deleted earlier may have left a copy in the file.
    await scrubTables(this.db, 'receiver', ['hacp_nonces', 'hacp_outbox', 'hacp_actions']);
    return isComplete;
  }

  private async *rows<Name extends 'hacp_actions' | 'hacp_outbox'>(
    table: Name,
  ): AsyncGenerator<Tables[Name]> {
    for (let after = ''; ; await nextTurn()) {
      const page = await this.db
        .selectFrom(table as 'hacp_actions')
        .selectAll()
        .where('digest', '>', after)
        .orderBy('digest')
        .limit(PAGE)
        .execute();
      yield* page as Tables[Name][];
      if (page.length < PAGE) return;
      after = page[PAGE - 1]?.digest ?? '';
    }
  }
}

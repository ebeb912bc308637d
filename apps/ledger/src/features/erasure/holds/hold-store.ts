import { randomBytes } from 'node:crypto';
import { Inject, Injectable } from '@nestjs/common';
import { notFound, type Hold, type HoldQuery, type HoldRequest, type Page } from '#api';
import { limitOf, toPage } from '#service';
import { run } from '#sql';
import type { State, StateTables } from '#storage';
import { STATE } from '../../../config/state.js';
import { Ledger } from '../../../core/index.js';
import { HoldsInForce } from './holds-in-force.js';

/** Legal holds. A released one stays, as the record of who released it and why. */
@Injectable()
export class HoldStore {
  constructor(
    @Inject(STATE) private readonly state: State,
    private readonly ledger: Ledger,
  ) {}

  /** A repeat gives the hold that is in force already, so that a request can be sent again. */
  async add({ decision, principal, reason }: HoldRequest, by: string): Promise<Hold> {
    const id = `hold_${randomBytes(8).toString('hex')}`;
    const details = JSON.stringify({ decision, principal, placed: this.event(by, reason) });
    const insert = `insert into holds select coalesce(max(position), 0) + 1, $1, $2, null from holds
      where true on conflict do nothing`;
    // Two holds that are added at once want the same position, and one has to try again.
    for (;;) {
      const same = (await this.inForce()).all.find(
        (hold) => hold.decision === decision && hold.principal === principal && hold.placed.reason === reason,
      );
      if (same) return same;
      if ((await run(this.state, insert, id, details)).numAffectedRows)
        return holdOf({ id, details, released: null });
    }
  }

  /** The first release counts. */
  async release(id: string, reason: string, by: string): Promise<Hold> {
    if (!/^\w+$/.test(id)) throw notFound('the hold');
    await this.state
      .updateTable('holds')
      .set({ released: JSON.stringify(this.event(by, reason)) })
      .where('id', '=', id)
      .where('released', 'is', null)
      .execute();
    const row = await this.rows(true).where('id', '=', id).executeTakeFirst();
    if (!row) throw notFound('the hold');
    return holdOf(row);
  }

  async page(query: HoldQuery): Promise<Page<Hold>> {
    const rows = await this.rows(query.released === 'true')
      .where('position', '>', query.cursor ?? 0)
      .limit(limitOf(query) + 1)
      .execute();
    const { items, next } = toPage(rows, limitOf(query), ({ position }) => position);
    return { items: items.map(holdOf), next };
  }

  async inForce(): Promise<HoldsInForce> {
    return new HoldsInForce((await this.rows(false).execute()).map(holdOf));
  }

  private rows(withReleased: boolean) {
    const all = this.state.selectFrom('holds').selectAll().orderBy('position');
    return withReleased ? all : all.where('released', 'is', null);
  }

  private event(by: string, reason: string): Hold['placed'] {
    return { by, at: new Date(this.ledger.now()).toISOString(), reason };
  }
}

const holdOf = ({ id, details, released }: Omit<StateTables['holds'], 'position'>): Hold => ({
  id,
  ...(JSON.parse(details) as Omit<Hold, 'id'>),
  ...(released !== null && { released: JSON.parse(released) as Hold['released'] }),
});

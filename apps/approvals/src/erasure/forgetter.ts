import { Inject, Injectable } from '@nestjs/common';
import type { ForgetRequest, Forgotten } from '#approvals';
import { everyItem, type LedgerClient } from '#client';
import { quote, Refusal } from '#hacp';
import { counted } from '#plural';
import { Outbox } from '../coop/index.js';
import { hashOf, People } from '../people/index.js';
import { Requests } from '../requests/index.js';
import { DATABASE, type Database } from '../store/database.js';
import { requireStorable } from '../store/identity.js';
import { Scrubber } from '../store/scrubber.js';

/**
 * Deletes a person from the service. Questions and rejected proposals belong to no Decision, and only this store knows
 * whose they are. So their sessions are erased in the ledger first: after a crash, the rows still say which are left.
 */
@Injectable()
export class Forgetter {
  constructor(
    @Inject(DATABASE) private readonly db: Database,
    private readonly requests: Requests,
    private readonly outbox: Outbox,
    private readonly people: People,
    private readonly scrubber: Scrubber,
  ) {}

  async forget({ person, dryRun }: ForgetRequest, ledger: LedgerClient): Promise<Forgotten> {
    requireStorable(person, 'person', 'BAD_BODY');
    const { organization, email } = await this.people.profileOf(person);
    await requireNoHold(ledger, [person, organization]);
    const before = await this.rowsOf(this.db, person);
    await requireNoDecision(ledger, person);
    const sessions = new Set(
      before.filter((row) => !row.erased && row.logged_at > 0).map((row) => row.session),
    );
    const invites = await this.db
      .selectFrom('invites')
      .select('secret_hash')
      .where('person_hash', '=', hashOf(person))
      .execute();
    const found = {
      requests: before.length,
      sessions: sessions.size,
      invites: invites.length,
      profile: (organization ?? email) !== undefined,
    };
    if (dryRun) return found;

    for (const session of sessions) {
      await this.outbox.flush(session);
      await ledger.eraseSession(session);
    }
    await this.requests.transaction({ person }, async ({ db }) => {
      const known = new Set(before.map(({ id }) => id));
      if ((await this.rowsOf(db, person)).some(({ id }) => !known.has(id)))
        throw new Refusal(
          'CHAIN_LIVE',
          `an agent has just sent ${quote(person)} a request: end its token, and try again`,
        );
      await deleteRows(db, person);
      await this.scrubber.request(db);
    });
    await this.scrubber.scrubIfDue();
    return found;
  }

  /** Refuses while a request is open, since the person could still sign it. */
  private async rowsOf(db: Database, person: string) {
    const rows = await db
      .selectFrom('requests')
      .select(['id', 'state', 'session', 'erased', 'logged_at'])
      .where('person', '=', person)
      .execute();
    const open = rows.filter(({ state }) => state === 'PENDING').length;
    if (open > 0)
      throw new Refusal(
        'CHAIN_LIVE',
        `${quote(person)} has ${counted(open, 'open request')}, which must first be answered, be cancelled or expire`,
      );
    return rows;
  }
}

async function requireNoHold(ledger: LedgerClient, parties: (string | undefined)[]): Promise<void> {
  for await (const { id, principal } of everyItem((page) => ledger.erasures.holds(page)))
    if (principal !== undefined && parties.includes(principal))
      throw new Refusal('UNDER_HOLD', `${quote(principal)} is under the hold ${id}`);
}

/** A Decision that stays needs the session of its proposal as evidence. */
async function requireNoDecision(ledger: LedgerClient, principal: string): Promise<void> {
  const { decisions, kept } = await ledger.erasures.plan({ principal, reason: 'forget' });
  const id =
    decisions.find((each) => each.principal !== undefined)?.id ??
    kept.find(({ reason }) => reason === 'LIVE' || reason === 'HELD')?.decision;
  if (id !== undefined)
    throw new Refusal(
      'CHAIN_LIVE',
      `the ledger still has the Decision ${quote(id)}: run erase --principal first`,
    );
}

async function deleteRows(db: Database, person: string): Promise<void> {
  const own = db.selectFrom('requests').where('person', '=', person);
  await db.deleteFrom('idempotency_keys').where('request', 'in', own.select('id')).execute();
  await db.deleteFrom('outbox').where('session', 'in', own.select('session')).execute();
  for (const table of ['requests', 'inboxes', 'sends'] as const)
    await db.deleteFrom(table).where('person', '=', person).execute();
  for (const table of ['people', 'invites', 'notifications', 'notification_leases'] as const)
    await db.deleteFrom(table).where('person_hash', '=', hashOf(person)).execute();
}

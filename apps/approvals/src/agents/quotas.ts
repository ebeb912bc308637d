import { Inject, Injectable } from '@nestjs/common';
import { Refusal } from '#hacp';
import { run } from '#sql';
import type { StoredRequest } from '../lifecycle/index.js';
import { SETTINGS, type Settings } from '../settings.js';
import type { Database } from '../store/database.js';

const MINUTE_MS = 60_000;

type Pair = Pick<StoredRequest, 'agent' | 'person'>;
type Counts = { total: number; own: number };

/** How much an agent may have open, and may send. The counts are exact while the agent's lock is held. */
@Injectable()
export class Quotas {
  constructor(@Inject(SETTINGS) private readonly settings: Settings) {}

  /** Notifications are counted apart from the rest, so that unread ones never keep an agent from asking. */
  async requireRoom(db: Database, { agent, person }: Pair, type: StoredRequest['type']): Promise<void> {
    const isNotification = type === 'notification';
    const { rows } = await run<Counts>(
      db,
      `select count(*) as total,
        count(case when person = $1 and type ${isNotification ? '=' : '<>'} 'notification' then 1 end) as own
        from requests where agent = $2 and listed = 1 and expires_at > $3`,
      ...[person, agent, Date.now()],
    );
    const { total = 0, own = 0 } = rows[0] ?? {};
    const { openPerPerson, openPerAgent } = this.settings;
    const tooMany = (what: string) =>
      new Refusal('TOO_MANY_OPEN', `an agent may have ${what}: wait for one to end, or cancel one`);
    if (own >= openPerPerson)
      throw tooMany(`${openPerPerson} ${isNotification ? 'notifications' : 'requests'} open with one person`);
    if (total >= openPerAgent) throw tooMany(`${openPerAgent} requests open in all`);
  }

  async requireRate(db: Database, { agent, person }: Pair): Promise<void> {
    const { rows } = await run<Counts>(
      db,
      'select count(*) as total, count(case when person = $1 then 1 end) as own from sends where agent = $2 and sent_at > $3',
      ...[person, agent, Date.now() - MINUTE_MS],
    );
    const { total = 0, own = 0 } = rows[0] ?? {};
    const { sentPerMinute, sentPerAgentMinute } = this.settings;
    if (own >= sentPerMinute)
      throw new Refusal('RATE_LIMITED', `an agent may send one person ${sentPerMinute} requests in a minute`);
    if (total >= sentPerAgentMinute)
      throw new Refusal(
        'RATE_LIMITED',
        `an agent may send ${sentPerAgentMinute} requests in a minute in all`,
      );
  }

  async countSend(db: Database, pair: Pair): Promise<void> {
    await this.requireRate(db, pair);
    await run(
      db,
      'insert into sends (agent, person, sent_at) values ($1, $2, $3)',
      pair.agent,
      pair.person,
      Date.now(),
    );
  }
}

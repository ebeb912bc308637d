import { Inject, Injectable } from '@nestjs/common';
import { yieldToRequests } from '#scheduling';
import { Jobs } from '../jobs.js';
import { DATABASE, type Database } from '../store/database.js';
import { Requests } from './requests.js';
import { IS_LISTED } from './rows.js';

const BATCH = 100;
/** Longer than the minute that the rate limits look back. */
const SENDS_KEPT_MS = 120_000;

/** Expires the requests that nobody asks about, so that the log and open inboxes hear of it too. */
@Injectable()
export class Sweeper {
  constructor(
    @Inject(DATABASE) private readonly db: Database,
    private readonly requests: Requests,
    jobs: Jobs,
  ) {
    jobs.every('expiry', 1000, (signal) => this.expire(signal));
    jobs.every('rate limits', 10_000, async () => {
      await db
        .deleteFrom('sends')
        .where('sent_at', '<', Date.now() - SENDS_KEPT_MS)
        .execute();
    });
  }

  private async expire(signal: AbortSignal): Promise<boolean> {
    const due = await this.db
      .selectFrom('requests')
      .select(['id', 'person'])
      .where(IS_LISTED)
      .where('expires_at', '<=', Date.now())
      .orderBy('expires_at')
      .limit(BATCH)
      .execute();
    for (const { id, person } of due) {
      await this.requests.find(id, { person });
      await yieldToRequests(signal);
    }
    return due.length === BATCH;
  }
}

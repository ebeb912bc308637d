import { Inject, Injectable } from '@nestjs/common';
import type { Logger } from 'pino';
import { LedgerClient } from '#client';
import { digestOf, Refusal, type Receipt, type Review } from '#hacp';
import { LOGGER } from '#service';
import { run } from '#sql';
import { Jobs } from '../jobs.js';
import { isRefusedByLedger } from '../ledger.js';
import { answerAmong, followLedger, type StoredRequest } from '../lifecycle/index.js';
import { DATABASE, type Database } from '../store/database.js';
import { Requests } from './requests.js';

const BATCH = 20;
const PENDING = `select id from requests where type = 'review' and state = 'PENDING' and listed = $1 and id > $2
  order by id limit $3`;

/**
 * Takes signed reviews to the ledger, and ends a request by what the ledger then says. Only the first review that is
 * logged counts, and a person can log one without this service. Each step is safe to repeat, so any replica may take it.
 */
@Injectable()
export class ReviewRecorder {
  constructor(
    @Inject(DATABASE) private readonly db: Database,
    private readonly requests: Requests,
    private readonly ledger: LedgerClient,
    @Inject(LOGGER) private readonly logger: Logger,
    jobs: Jobs,
  ) {
    jobs.every('signed reviews', 1000, this.inRotation(0));
    jobs.every('open reviews', 2000, this.inRotation(1));
  }

  /** The logged review that answers a Receipt, if there is one. */
  async answerTo(receipt: Receipt): Promise<Review | undefined> {
    return answerAmong(await this.ledger.reviews(receipt.actionDigest), digestOf(receipt));
  }

  /** Gives the request as the ledger has it, and any other kind of request as it is. Throws if the ledger cannot say. */
  async catchUp(request: StoredRequest): Promise<{ request: StoredRequest; refusal?: Refusal }> {
    const { id, person, review, under_review: asked } = request;
    if (!asked) return { request };
    const refusal = review ? await this.record(id, review) : undefined;
    const counts = await this.answerTo(asked.receipt);
    const isRevoked = !counts && (await this.ledger.status(asked.envelope.mandateRef)).status === 'REVOKED';
    const view = { counts, isRevoked, turnedAway: (refusal && review) ?? undefined };
    if (!followLedger(request, view)) return { request };
    return {
      request: await this.requests.change(id, person, (latest) => followLedger(latest, view)),
      refusal,
    };
  }

  private async record(id: string, review: Review): Promise<Refusal | undefined> {
    try {
      await this.ledger.record(review);
      return undefined;
    } catch (error) {
      if (!isRefusedByLedger(error)) throw error;
      this.logger.warn({ request: id, code: error.code }, 'the ledger refused a signed review');
      return new Refusal(
        error.code,
        `the ledger refused what you signed, so you are asked again: ${error.message}`,
      );
    }
  }

  /** A job that takes the next few pending reviews on each run, so that many of them cost the ledger no more than a few. */
  private inRotation(listed: 0 | 1): (signal: AbortSignal) => Promise<void> {
    let after = '';
    return async (signal) => {
      const { rows } = await run<{ id: string }>(this.db, PENDING, listed, after, BATCH);
      for (const { id } of rows) {
        signal.throwIfAborted();
        // Moved on first, so that one which keeps failing holds up no other.
        after = id;
        await this.catchUp(await this.requests.find(id, {}));
      }
      if (rows.length < BATCH) after = '';
    };
  }
}

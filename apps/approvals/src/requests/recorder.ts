import { Inject, Injectable } from '@nestjs/common';
import type { Logger } from 'pino';
import { LedgerClient } from '#client';
import { Refusal, sameJson } from '#hacp';
import { LOGGER } from '#service';
import { Jobs } from '../jobs.js';
import { isRefusedByLedger } from '../ledger.js';
import { recorded, refused, type StoredRequest } from '../lifecycle/index.js';
import { DATABASE, type Database } from '../store/database.js';
import { Scrubber } from '../store/scrubber.js';
import { Requests } from './requests.js';

/** Takes signed records to the ledger. Sending them twice is safe, so any replica may, and a crash loses nothing. */
@Injectable()
export class Recorder {
  constructor(
    @Inject(DATABASE) private readonly db: Database,
    private readonly requests: Requests,
    private readonly ledger: LedgerClient,
    @Inject(LOGGER) private readonly logger: Logger,
    private readonly scrubber: Scrubber,
    jobs: Jobs,
  ) {
    jobs.every('signed records', 1000, (signal) => this.recordAll(signal));
  }

  /** Gives the request once the ledger has taken its records or refused one. Throws if the ledger cannot say. */
  async record(request: StoredRequest): Promise<{ request: StoredRequest; refusal?: Refusal }> {
    const { id, person, unrecorded: records } = request;
    if (!records) return { request };
    let refusal: Refusal | undefined;
    try {
      await this.ledger.record(records.decision);
      await this.ledger.record(records.mandate);
    } catch (error) {
      if (!isRefusedByLedger(error)) throw error;
      this.logger.warn({ request: id, code: error.code }, 'the ledger refused a signed record');
      refusal = new Refusal(
        error.code,
        `the ledger refused what you signed, so you are asked again: ${error.message}`,
      );
    }
    const settled = await this.requests.change(id, person, (latest, now) => {
      if (!sameJson(latest.unrecorded, records)) return undefined;
      return refusal ? refused(latest, now) : recorded(latest);
    });
    if (settled.erased) await this.scrubber.request();
    return { request: settled, refusal };
  }

  private async recordAll(signal: AbortSignal): Promise<void> {
    const rows = await this.db
      .selectFrom('requests')
      .select('id')
      .where('unrecorded', 'is not', null)
      .execute();
    let failure: Error | undefined;
    for (const { id } of rows) {
      signal.throwIfAborted();
      await this.record(await this.requests.find(id, {})).catch((error: Error) => (failure = error));
    }
    if (failure) throw failure;
  }
}

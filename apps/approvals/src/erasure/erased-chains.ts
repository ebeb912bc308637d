import { Inject, Injectable } from '@nestjs/common';
import { LedgerClient, readErasedIds } from '#client';
import { digestOf, type ActionEnvelope, type Review } from '#hacp';
import { yieldToRequests } from '#scheduling';
import { run, selectIn, slices } from '#sql';
import { Erasures } from '../coop/index.js';
import { Jobs } from '../jobs.js';
import { eraseWithChain } from '../lifecycle/index.js';
import { Requests } from '../requests/index.js';
import { Cursor } from '../store/cursor.js';
import { DATABASE, type Database } from '../store/database.js';
import { Scrubber } from '../store/scrubber.js';
import type { RequestRow } from '../store/request-tables.js';

const POLL_MS = 2000;
const UNLINKED = `select id, decision_id, review from requests
  where chain_digest is null and (decision_id is not null or review is not null) limit 100`;

/** Removes the service's copies of the records, and of their ids, under each Decision that the ledger has erased. */
@Injectable()
export class ErasedChains {
  private readonly cursor: Cursor;

  constructor(
    @Inject(DATABASE) private readonly db: Database,
    private readonly requests: Requests,
    private readonly sessions: Erasures,
    private readonly ledger: LedgerClient,
    private readonly scrubber: Scrubber,
    jobs: Jobs,
  ) {
    this.cursor = new Cursor(db, 'erased chains');
    jobs.every('erased chains', POLL_MS, (signal) => this.applyNew(signal));
  }

  private async applyNew(signal: AbortSignal): Promise<void> {
    const { digests, cursor } = await readErasedIds(this.ledger, await this.cursor.read());
    if (digests.size > 0) {
      await this.linkToChains(signal);
      for (const some of slices([...digests], 500)) {
        const text = (list: string) => `select id from requests where chain_digest in ${list}`;
        for (const { id } of await selectIn<{ id: string }>(this.db, text, some))
          await this.erase(id, signal);
        await yieldToRequests(signal);
      }
      await this.scrubber.request();
    }
    if (cursor !== undefined) await this.cursor.move(cursor, { isWorthStoring: digests.size > 0 });
  }

  /** This waits for the first erasure, so that it costs nothing where there is none. */
  private async linkToChains(signal: AbortSignal): Promise<void> {
    for (;;) {
      const { rows } = await run<Pick<RequestRow, 'id' | 'decision_id' | 'review'>>(this.db, UNLINKED);
      if (rows.length === 0) return;
      for (const { id, decision_id, review } of rows) {
        const ref = decision_id ?? (await this.mandateOf(JSON.parse(review ?? '') as Review));
        if (ref === undefined) await this.erase(id, signal);
        else await run(this.db, 'update requests set chain_digest = $1 where id = $2', digestOf(ref), id);
        await yieldToRequests(signal);
      }
    }
  }

  /** The envelope was logged before the person was asked, so if the ledger lacks it now, it has been erased. */
  private async mandateOf({ actionDigest }: Review): Promise<string | undefined> {
    const { items } = await this.ledger.search({ actionDigest, kind: 'action-envelope', limit: 1 });
    return (items[0]?.record as ActionEnvelope | undefined)?.mandateRef;
  }

  private async erase(id: string, signal: AbortSignal): Promise<void> {
    const { person, session_digest } = await this.requests.find(id, {});
    await this.sessions.erase(session_digest);
    await this.requests.change(id, person, eraseWithChain);
    await yieldToRequests(signal);
  }
}

import { Inject, Injectable } from '@nestjs/common';
import type { z } from 'zod';
import { Decimal } from '#api';
import {
  applyChanges,
  readConfirmation,
  type Answer,
  type ChangeRequest,
  type InboxItem,
  type InboxPage,
  type InboxQuery,
} from '#approvals';
import { parseAs } from '#hacp';
import { limitOf, toPage } from '#service';
import { SignedCalls, type SignedCall } from '../access/index.js';
import { answerQuestion, changeLimits, checkTerms, reject } from '../lifecycle/index.js';
import { fromRow, IS_LISTED, Requests, Waiters } from '../requests/index.js';
import { DATABASE, type Database } from '../store/database.js';
import { itemOf, SUMMARY_COLUMNS, summaryOf } from './items.js';
import { Reviewing } from './reviewing.js';

/** What a person sees, and every answer of theirs that signs no record. */
@Injectable()
export class Inbox {
  constructor(
    @Inject(DATABASE) private readonly db: Database,
    private readonly requests: Requests,
    private readonly waiters: Waiters,
    private readonly calls: SignedCalls,
    private readonly reviewing: Reviewing,
  ) {}

  async list(
    call: SignedCall,
    query: z.infer<typeof InboxQuery> & { withReviews: boolean },
    signal: AbortSignal,
  ): Promise<InboxPage> {
    const { person } = call;
    const { since, wait: seconds, cursor } = query;
    const before = cursor === undefined ? Number.MAX_SAFE_INTEGER : parseAs(Decimal, cursor, 'BAD_QUERY');
    if (since !== undefined && seconds) {
      await this.waiters.wait(
        { kind: 'inbox', key: person, since, caller: person, seconds, signal },
        async () => ((await this.requests.inboxVersion(person)) === since ? Infinity : 0),
      );
      await this.calls.checkAgain(call);
    }
    // The version is read first. A change between the two reads then shows at the next call, and is not missed.
    const version = await this.requests.inboxVersion(person);
    const limit = limitOf({ limit: query.limit });
    const rows = await this.db
      .selectFrom('requests')
      .select([...SUMMARY_COLUMNS, 'position'])
      .where('person', '=', person)
      .where(IS_LISTED)
      .$if(!query.withReviews, (all) => all.where('type', '<>', 'review'))
      .where('position', '<', before)
      // With the sum, no planner walks the index of everyone's expiry times in place of the person's.
      .where((row) => row(row('expires_at', '+', 0), '>', Date.now()))
      .orderBy('position', 'desc')
      .limit(limit + 1)
      .execute();
    const { items, next } = toPage(rows, limit, ({ position }) => position);
    return { person, version, items: items.map((row) => summaryOf(fromRow(row))), next };
  }

  async item(person: string, id: string): Promise<InboxItem> {
    const request = await this.requests.find(id, { person });
    return request.type === 'review' ? this.reviewing.item(request) : itemOf(request);
  }

  async answer(person: string, id: string, answer: Answer): Promise<InboxItem> {
    return itemOf(
      await this.requests.change(id, person, (request, now) =>
        (request.type === 'proposal' ? reject : answerQuestion)(request, answer, now),
      ),
    );
  }

  async change(person: string, id: string, change: ChangeRequest): Promise<InboxItem> {
    // A refId names one set of terms for good, so the terms checked here are those that the change is made to.
    const { content, listed } = await this.requests.find(id, { person });
    if (listed && content?.proposal && content.message.id === change.refId)
      await checkTerms(applyChanges(readConfirmation(content.message).terms, change.changes));
    return itemOf(
      await this.requests.change(id, person, (request, now) => changeLimits(request, change, now)),
    );
  }
}

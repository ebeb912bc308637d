import { Inject, Injectable } from '@nestjs/common';
import {
  changesBetween,
  readConfirmation,
  requestLink,
  type Proposal,
  type Question,
  type RequestedReview,
  type Signatures,
} from '#approvals';
import { LedgerClient } from '#client';
import { withoutUndefined } from '#hacp';
import { Addresses } from '#service';
import { loggedReviewOf, type StoredRequest } from '../lifecycle/index.js';
import { isInLedger } from '../requests/index.js';
import { DATABASE, type Database } from '../store/database.js';

/** What an agent is told of its requests. */
@Injectable()
export class Views {
  constructor(
    @Inject(DATABASE) private readonly db: Database,
    private readonly addresses: Addresses,
    private readonly ledger: LedgerClient,
  ) {}

  async question(request: StoredRequest): Promise<Question> {
    const head = await this.headOf(request);
    return withoutUndefined({ ...head, response: request.content?.response }) as Question;
  }

  async review(request: StoredRequest): Promise<RequestedReview> {
    const head = await this.headOf(request);
    return withoutUndefined({ ...head, review: loggedReviewOf(request) }) as RequestedReview;
  }

  async proposal(request: StoredRequest): Promise<Proposal> {
    const head = (await this.headOf(request)) as Proposal;
    const { message, response, proposal } = request.content ?? {};
    if (request.state === 'REJECTED' && response && 'result' in response)
      return { ...head, correction: response.result.value as string };
    if (request.state !== 'APPROVED' || request.mandate_id === null) return head;
    if ((await this.ledger.status(request.mandate_id)).status === 'REVOKED') head.revoked = true;
    if (!proposal) return { ...head, ...(await this.fromLedger(request)) };
    const changes = changesBetween(proposal.proposed, readConfirmation(message).terms);
    return { ...head, ...proposal.records, changes };
  }

  private async headOf(request: StoredRequest) {
    const { id, state, expires_at, closed_at, session, erased } = request;
    const url = requestLink(this.addresses.publicUrl, id);
    const expiresAt = new Date(expires_at).toISOString();
    const closed = closed_at !== null && { closedAt: new Date(closed_at).toISOString() };
    return {
      id,
      state,
      url,
      expiresAt,
      // A session belongs to its first writer, so an agent that knew the name any sooner could take it and forge answers.
      ...((await isInLedger(this.db, request)) && { coopSession: session }),
      ...closed,
      ...(erased === 1 && { erased: true }),
    };
  }

  /** Erasure takes the service's copy of the records, which hold the proposal's words. The authority itself stands. */
  private async fromLedger({ person, decision_id, mandate_id }: StoredRequest): Promise<Partial<Signatures>> {
    const find = async (kind: 'decision' | 'mandate', id: string | null) =>
      (await this.ledger.search({ principal: person, kind, id: id ?? '', limit: 1 })).items[0]?.record;
    const [decision, mandate] = await Promise.all([
      find('decision', decision_id),
      find('mandate', mandate_id),
    ]);
    return decision && mandate ? ({ decision, mandate } as Signatures) : {};
  }
}

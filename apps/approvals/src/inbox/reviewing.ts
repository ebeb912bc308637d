import { Injectable } from '@nestjs/common';
import type { InboxItem, ReviewedItem } from '#approvals';
import { LedgerClient } from '#client';
import { Refusal, sameJson, type Review } from '#hacp';
import type { KeyState } from '#rules';
import { alreadyEnded, takeReview, type StoredRequest } from '../lifecycle/index.js';
import { chainOf, Requests, ReviewRecorder, totalsOf } from '../requests/index.js';
import { itemOf } from './items.js';
import { requireSignedWith, storedForLater } from './signed-records.js';

/** Shows a person an action under review, and takes the review that they sign. */
@Injectable()
export class Reviewing {
  constructor(
    private readonly requests: Requests,
    private readonly recorder: ReviewRecorder,
    private readonly ledger: LedgerClient,
  ) {}

  /** The chain and its totals are read each time, so the person sees what is left now. */
  async item(stored: StoredRequest): Promise<InboxItem> {
    const { request } = await this.recorder.catchUp(stored);
    if (!request.listed || !request.under_review) return itemOf(request);
    const { envelope, receipt, rationale } = request.under_review;
    const chain = await chainOf(this.ledger, envelope);
    const { decision, mandates } = chain;
    const totals = await totalsOf(this.ledger, chain);
    return { ...itemOf(request), action: { envelope, receipt, rationale, decision, mandates, totals } };
  }

  /** `key` signed the call, and stands in the ledger. */
  async answer(person: string, key: KeyState, id: string, review: Review): Promise<ReviewedItem> {
    await requireSignedWith(key, review);
    await this.recorder.catchUp(await this.requests.find(id, { person }));
    // The review is stored first, so a crash or an outage from here on only delays it.
    const signed = await this.requests.change(id, person, (latest, now) => takeReview(latest, review, now));
    const { request, refusal } = await this.recorder.catchUp(signed).catch(storedForLater);
    if (request.state === 'PENDING' && sameJson(request.review, review)) storedForLater();
    if (request.listed)
      throw (
        refusal ?? new Refusal('TERMS_CHANGED', 'the ledger refused what you signed, so you are asked again')
      );
    if (!sameJson(request.review, review)) throw alreadyEnded(request);
    // It is in the log by now, so the ledger answers it as a repeat, with its proof.
    return { ...itemOf(request), logged: await this.ledger.record(review) };
  }
}

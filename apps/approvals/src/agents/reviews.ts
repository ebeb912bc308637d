import { Inject, Injectable } from '@nestjs/common';
import {
  APPROVAL_LIMITS,
  endOfAuthority,
  REQUEST_ID_PREFIXES,
  requireReviewOf,
  type ReviewRequest,
} from '#approvals';
import { LedgerClient } from '#client';
import { digestOf, parseJson, quote, Refusal } from '#hacp';
import { isRefusedByLedger } from '../ledger.js';
import { askForReview, deadlineOf, randomName, type StoredRequest } from '../lifecycle/index.js';
import { ReviewRecorder } from '../requests/index.js';
import { DATABASE, type Database } from '../store/database.js';
import { requireStorable } from '../store/identity.js';
import { Intake, type Sending } from './intake.js';
import { Quotas } from './quotas.js';
import { Reviewable } from './reviewable.js';

/** A Receipt is answered once. Only if nobody has answered it may the person be asked again. */
const standsForReceipt = ({ state }: StoredRequest): boolean => state !== 'EXPIRED' && state !== 'CANCELLED';

/** Takes an agent's requests for a review. */
@Injectable()
export class Reviews {
  constructor(
    @Inject(DATABASE) private readonly db: Database,
    private readonly intake: Intake,
    private readonly quotas: Quotas,
    private readonly reviewable: Reviewable,
    private readonly recorder: ReviewRecorder,
    private readonly ledger: LedgerClient,
  ) {}

  async ask(agent: string, body: ReviewRequest, idempotencyKey?: string): Promise<StoredRequest> {
    const { envelope, receipt, rationale } = body;
    if (envelope.agent !== agent)
      throw new Refusal('FORBIDDEN', `the envelope is by ${quote(envelope.agent)}, and the token is not`);
    for (const [name, record] of Object.entries({ envelope, receipt }))
      if (Buffer.byteLength(JSON.stringify(record)) > APPROVAL_LIMITS.reviewedBytes)
        throw new Refusal('TOO_LARGE', `${name}: over the limit of ${APPROVAL_LIMITS.reviewedBytes} bytes`);
    requireReviewOf(envelope, receipt);
    const digest = digestOf([agent, digestOf(receipt)]);
    const call = { kind: 'review', agent, idempotencyKey, bodyDigest: digest, repeatDigest: digest } as const;

    // A repeat is not judged again: the agent must learn the answer even if its Mandate has ended since.
    const earlier = await this.intake.earlier(call, standsForReceipt);
    const fresh = earlier ? undefined : await this.prepare(call, body);
    const sending = { ...call, person: earlier?.person ?? fresh?.person ?? '' };
    const request = await this.intake.submit(sending, async (tx, latest) => {
      if (latest && standsForReceipt(latest)) return latest;
      if (!fresh) return undefined;
      const { counts, authorityEndsAt } = fresh;
      await this.quotas.requireRoom(tx.db, sending, 'review');
      await this.quotas.countSend(tx.db, sending);
      const [id, session] = [randomName(REQUEST_ID_PREFIXES.review), randomName('unused-')];
      const deadline = deadlineOf(tx.now, body.expiresInSeconds);
      return tx.insert(
        { id, type: 'review', agent, session, conversation: null, repeat_digest: digest },
        askForReview({ envelope, receipt, rationale, authorityEndsAt }, deadline, counts),
      );
    });
    // What it seemed to repeat has expired or been cancelled in the meantime.
    if (!request) return this.ask(agent, body, idempotencyKey);
    return earlier ? (await this.recorder.catchUp(request)).request : request;
  }

  /** The calls to the ledger, which are made before any lock is taken. */
  private async prepare(call: Omit<Sending, 'person'>, { envelope, receipt }: ReviewRequest) {
    const { decision, mandates } = await this.reviewable.check(envelope, receipt);
    // The inbox nests these deeper than the request did, and the person's client must still be able to read them.
    parseJson(JSON.stringify({ action: { envelope, receipt, decision, mandates } }));
    const pair = { agent: call.agent, person: decision.principal.id };
    requireStorable(pair.person, "the Decision's principal", 'NOT_REVIEWABLE');
    if (pair.person === pair.agent) throw new Refusal('NOT_REVIEWABLE', 'an agent cannot ask itself');
    // The limits are judged again under the lock. This look keeps an agent that is over them from writing to the ledger.
    await this.quotas.requireRoom(this.db, pair, 'review');
    await this.quotas.requireRate(this.db, pair);
    for (const record of [envelope, receipt])
      await this.ledger.record(record).catch((error: unknown) => {
        if (!isRefusedByLedger(error)) throw error;
        throw new Refusal(error.code, `the ledger refused the ${record.type}: ${error.message}`);
      });
    const counts = await this.recorder.answerTo(receipt);
    return { person: pair.person, authorityEndsAt: endOfAuthority(mandates), counts };
  }
}

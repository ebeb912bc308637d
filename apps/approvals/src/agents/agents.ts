import { Injectable } from '@nestjs/common';
import { notFound } from '#api';
import {
  APPROVAL_LIMITS,
  ProposalRequest,
  QuestionRequest,
  REQUEST_ID_PREFIXES,
  ReviewRequest,
  type AgentRequests,
  type WaitOptions,
} from '#approvals';
import { checkAs, parseJson } from '#hacp';
import { cancel, type StoredRequest } from '../lifecycle/index.js';
import { Recorder, Requests, ReviewRecorder, Waiters } from '../requests/index.js';
import { requireStorable } from '../store/identity.js';
import { Proposals } from './proposals.js';
import { Questions } from './questions.js';
import { Reviews } from './reviews.js';
import { Views } from './views.js';

type Kind = keyof typeof REQUEST_ID_PREFIXES;

/** What agents can do. The HTTP routes and the MCP server both come through here, so both meet every check. */
@Injectable()
export class Agents {
  constructor(
    private readonly proposals: Proposals,
    private readonly questions: Questions,
    private readonly reviews: Reviews,
    private readonly requests: Requests,
    private readonly waiters: Waiters,
    private readonly recorder: Recorder,
    private readonly reviewRecorder: ReviewRecorder,
    private readonly views: Views,
  ) {}

  /** `agent` is an identity that has been authenticated. */
  for(agent: string): AgentRequests {
    requireStorable(agent, "the token's party", 'FORBIDDEN');
    const { proposals, questions, reviews, views } = this;
    return {
      propose: async (given, { idempotencyKey } = {}) => {
        const body = checkAs(ProposalRequest, asJson(given), 'MALFORMED_PROPOSAL');
        return views.proposal(await proposals.propose(agent, body, idempotencyKey));
      },
      proposal: async (id, options) => views.proposal(await this.wait(agent, 'proposal', id, options)),
      cancelProposal: async (id) => views.proposal(await this.cancel(agent, 'proposal', id)),
      ask: async (given, { idempotencyKey } = {}) => {
        const body = checkAs(QuestionRequest, asJson(given), 'BAD_BODY');
        return views.question(await questions.ask(agent, body, idempotencyKey));
      },
      question: async (id, options) => views.question(await this.wait(agent, 'question', id, options)),
      cancelQuestion: async (id) => views.question(await this.cancel(agent, 'question', id)),
      requestReview: async (given, { idempotencyKey } = {}) => {
        const body = checkAs(ReviewRequest, asJson(given), 'BAD_BODY');
        return views.review(await reviews.ask(agent, body, idempotencyKey));
      },
      review: async (id, options) => {
        await this.catchUp(agent, id);
        return views.review(await this.wait(agent, 'review', id, options));
      },
      cancelReview: async (id) => views.review(await this.cancelReview(agent, id)),
    };
  }

  private async find(agent: string, kind: Kind, id: string): Promise<StoredRequest> {
    if (!id.startsWith(REQUEST_ID_PREFIXES[kind])) throw notFound('that request');
    return this.requests.find(id, { agent });
  }

  private async wait(
    agent: string,
    kind: Kind,
    id: string,
    { wait = 0, signal }: WaitOptions = {},
  ): Promise<StoredRequest> {
    // Only the owner may wait, since the poll reads each id that is waited for.
    if (wait > 0 && (await this.find(agent, kind, id)).state === 'PENDING') {
      const seconds = Math.min(wait, APPROVAL_LIMITS.waitSeconds);
      await this.waiters.wait({ kind: 'request', key: id, caller: agent, seconds, signal }, async () => {
        const { state, listed, expires_at } = await this.find(agent, kind, id);
        if (state !== 'PENDING') return 0;
        return listed ? expires_at : Infinity;
      });
    }
    return this.find(agent, kind, id);
  }

  /** What the person has signed may be in the ledger already. So it is recorded, and the agent hears that it holds authority. */
  private async cancel(agent: string, kind: Kind, id: string): Promise<StoredRequest> {
    const { person } = await this.find(agent, kind, id);
    const request = await this.requests.change(id, person, cancel);
    if (!request.unrecorded) return request;
    await this.recorder.record(request);
    return this.cancel(agent, kind, id);
  }

  /** The person may have answered already, here or at the ledger itself, and a cancel does not undo that. */
  private async cancelReview(agent: string, id: string): Promise<StoredRequest> {
    await this.catchUp(agent, id);
    if ((await this.cancel(agent, 'review', id)).state === 'PENDING') await this.catchUp(agent, id);
    // If the ledger has just refused what was signed, the request is open again.
    return this.cancel(agent, 'review', id);
  }

  private async catchUp(agent: string, id: string): Promise<void> {
    await this.reviewRecorder.catchUp(await this.find(agent, 'review', id));
  }
}

/** A caller in this process gets the same checks of depth and numbers as a body on the wire. */
const asJson = (value: unknown): unknown => parseJson(JSON.stringify(value));

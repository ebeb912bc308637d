import type { z } from 'zod';
import {
  APPROVALS_SERVER,
  Proposal,
  Question,
  RequestedReview,
  type AgentRequests,
  type ProposalRequest,
  type QuestionRequest,
  type ReviewRequest,
  type SendOptions,
  type WaitOptions,
} from '#approvals';
import { Transport, type Call, type TransportOptions } from '#client';
import { checkAs } from '#hacp';

/**
 * The approvals service's routes for agents. The token is the ledger's, with the role `agent` and one party.
 *
 * @example
 * const approvals = new ApprovalsClient({ url: 'http://localhost:8471', token });
 * const { id } = await approvals.ask({ person, session: 'trip-42', message });
 * const { state, response } = await approvals.question(id, { wait: 25 });
 */
export class ApprovalsClient implements AgentRequests {
  private readonly transport: Transport;
  private readonly timeoutMs: number;

  constructor(options: TransportOptions) {
    this.transport = new Transport(options, APPROVALS_SERVER);
    this.timeoutMs = options.timeoutMs ?? 15_000;
  }

  propose(request: ProposalRequest, options?: SendOptions): Promise<Proposal> {
    return this.call(Proposal, 'v1/proposals', sending(request, options));
  }

  proposal(id: string, options?: WaitOptions): Promise<Proposal> {
    return this.call(Proposal, `v1/proposals/${encodeURIComponent(id)}`, this.waiting(options));
  }

  cancelProposal(id: string): Promise<Proposal> {
    return this.call(Proposal, `v1/proposals/${encodeURIComponent(id)}`, { method: 'DELETE' });
  }

  ask(request: QuestionRequest, options?: SendOptions): Promise<Question> {
    return this.call(Question, 'v1/questions', sending(request, options));
  }

  question(id: string, options?: WaitOptions): Promise<Question> {
    return this.call(Question, `v1/questions/${encodeURIComponent(id)}`, this.waiting(options));
  }

  cancelQuestion(id: string): Promise<Question> {
    return this.call(Question, `v1/questions/${encodeURIComponent(id)}`, { method: 'DELETE' });
  }

  /** Asks the Decision's principal about a REVIEW. The same Receipt gives the same request, unless that expired or was cancelled. */
  requestReview(request: ReviewRequest, options?: SendOptions): Promise<RequestedReview> {
    return this.call(RequestedReview, 'v1/reviews', sending(request, options));
  }

  review(id: string, options?: WaitOptions): Promise<RequestedReview> {
    return this.call(RequestedReview, `v1/reviews/${encodeURIComponent(id)}`, this.waiting(options));
  }

  cancelReview(id: string): Promise<RequestedReview> {
    return this.call(RequestedReview, `v1/reviews/${encodeURIComponent(id)}`, { method: 'DELETE' });
  }

  private waiting({ wait, signal }: WaitOptions = {}): Call {
    return { query: { wait }, signal, timeoutMs: this.timeoutMs + (wait ?? 0) * 1000 };
  }

  private async call<T>(schema: z.ZodType<T>, path: string, call: Call): Promise<T> {
    return checkAs(schema, await this.transport.json(path, call), 'UNEXPECTED_ANSWER');
  }
}

const sending = (json: unknown, { idempotencyKey, signal }: SendOptions = {}): Call => ({
  json,
  signal,
  headers: idempotencyKey === undefined ? {} : { 'idempotency-key': idempotencyKey },
});

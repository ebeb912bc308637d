import { Controller, Req } from '@nestjs/common';
import {
  APPROVAL_LIMITS,
  Proposal,
  ProposalRequest,
  Question,
  QuestionRequest,
  RequestedReview,
  ReviewRequest,
  WaitQuery,
} from '#approvals';
import { Closed, PathId, queryOf, Route, type Request } from '#service';
import { Agent, AgentBodies } from '../access/index.js';
import { Agents } from './agents.js';

/** The largest message, and room for white space and escapes. */
const BODY_BYTES = 2 * APPROVAL_LIMITS.messageBytes;

const keyOf = ({ headers }: Request) => ({ idempotencyKey: headers['idempotency-key']?.toString() });

@Controller()
export class AgentsController {
  constructor(
    private readonly agents: Agents,
    private readonly bodies: AgentBodies,
  ) {}

  @Route({
    method: 'POST',
    path: 'v1/proposals',
    role: 'agent',
    summary: 'Ask a person for authority. Takes an Idempotency-Key header',
    body: ProposalRequest,
    answers: [[201, Proposal]],
  })
  propose(@Agent() agent: string, @Req() request: Request): Promise<Proposal> {
    return this.bodies.use(agent, request, BODY_BYTES, (body) =>
      this.agents.for(agent).propose(body as ProposalRequest, keyOf(request)),
    );
  }

  @Route({
    method: 'GET',
    path: 'v1/proposals/:id',
    role: 'agent',
    summary: 'A proposal, and what became of it',
    query: WaitQuery,
    answers: [[200, Proposal]],
  })
  proposal(
    @Agent() agent: string,
    @PathId() id: string,
    @Req() request: Request,
    @Closed() signal: AbortSignal,
  ): Promise<Proposal> {
    return this.agents.for(agent).proposal(id, { ...queryOf(request, WaitQuery), signal });
  }

  @Route({
    method: 'DELETE',
    path: 'v1/proposals/:id',
    role: 'agent',
    summary: 'Cancel a proposal. One that has ended stays as it is',
    answers: [[200, Proposal]],
  })
  cancelProposal(@Agent() agent: string, @PathId() id: string): Promise<Proposal> {
    return this.agents.for(agent).cancelProposal(id);
  }

  @Route({
    method: 'POST',
    path: 'v1/questions',
    role: 'agent',
    summary: 'Send a person an HCP message. Takes an Idempotency-Key header',
    body: QuestionRequest,
    answers: [[201, Question]],
  })
  ask(@Agent() agent: string, @Req() request: Request): Promise<Question> {
    return this.bodies.use(agent, request, BODY_BYTES, (body) =>
      this.agents.for(agent).ask(body as QuestionRequest, keyOf(request)),
    );
  }

  @Route({
    method: 'GET',
    path: 'v1/questions/:id',
    role: 'agent',
    summary: 'A question, and what became of it',
    query: WaitQuery,
    answers: [[200, Question]],
  })
  question(
    @Agent() agent: string,
    @PathId() id: string,
    @Req() request: Request,
    @Closed() signal: AbortSignal,
  ): Promise<Question> {
    return this.agents.for(agent).question(id, { ...queryOf(request, WaitQuery), signal });
  }

  @Route({
    method: 'DELETE',
    path: 'v1/questions/:id',
    role: 'agent',
    summary: 'Cancel a question. One that has ended stays as it is',
    answers: [[200, Question]],
  })
  cancelQuestion(@Agent() agent: string, @PathId() id: string): Promise<Question> {
    return this.agents.for(agent).cancelQuestion(id);
  }

  @Route({
    method: 'POST',
    path: 'v1/reviews',
    role: 'agent',
    summary: "Ask the Decision's principal about a REVIEW. Takes an Idempotency-Key header",
    body: ReviewRequest,
    answers: [[201, RequestedReview]],
  })
  requestReview(@Agent() agent: string, @Req() request: Request): Promise<RequestedReview> {
    return this.bodies.use(agent, request, BODY_BYTES, (body) =>
      this.agents.for(agent).requestReview(body as ReviewRequest, keyOf(request)),
    );
  }

  @Route({
    method: 'GET',
    path: 'v1/reviews/:id',
    role: 'agent',
    summary: 'A request for a review, and what became of it',
    query: WaitQuery,
    answers: [[200, RequestedReview]],
  })
  review(
    @Agent() agent: string,
    @PathId() id: string,
    @Req() request: Request,
    @Closed() signal: AbortSignal,
  ): Promise<RequestedReview> {
    return this.agents.for(agent).review(id, { ...queryOf(request, WaitQuery), signal });
  }

  @Route({
    method: 'DELETE',
    path: 'v1/reviews/:id',
    role: 'agent',
    summary: 'Cancel a request for a review. One that has ended stays as it is',
    answers: [[200, RequestedReview]],
  })
  cancelReview(@Agent() agent: string, @PathId() id: string): Promise<RequestedReview> {
    return this.agents.for(agent).cancelReview(id);
  }
}

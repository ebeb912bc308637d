import { Controller, Req } from '@nestjs/common';
import {
  Answer,
  ApprovalEvidence,
  ApprovalRequest,
  ChangeRequest,
  InboxItem,
  InboxPage,
  InboxQuery,
  ReviewedItem,
  SHOWS_REVIEWS,
  Signatures,
  SignedReview,
} from '#approvals';
import { checkAs } from '#hacp';
import { Closed, PathId, queryOf, Route, type Request } from '#service';
import { Signed, type SignedCall } from '../access/index.js';
import { Inbox } from './inbox.js';
import { Reviewing } from './reviewing.js';
import { Signing } from './signing.js';

@Controller()
export class InboxController {
  constructor(
    private readonly inbox: Inbox,
    private readonly signing: Signing,
    private readonly reviewing: Reviewing,
  ) {}

  @Route({
    method: 'GET',
    path: 'v1/inbox',
    role: 'person',
    summary: 'What waits for the person, newest first. Reviews need the header HACP-Inbox: reviews',
    query: InboxQuery,
    answers: [[200, InboxPage]],
  })
  list(
    @Signed() call: SignedCall,
    @Req() request: Request,
    @Closed() signal: AbortSignal,
  ): Promise<InboxPage> {
    const withReviews = request.headers[SHOWS_REVIEWS.name] === SHOWS_REVIEWS.value;
    return this.inbox.list(call, { ...queryOf(request, InboxQuery), withReviews }, signal);
  }

  @Route({
    method: 'GET',
    path: 'v1/inbox/requests/:id',
    role: 'person',
    summary: 'One request, with its HCP message or the action under review',
    answers: [[200, InboxItem]],
  })
  item(@Signed() { person }: SignedCall, @PathId() id: string): Promise<InboxItem> {
    return this.inbox.item(person, id);
  }

  @Route({
    method: 'POST',
    path: 'v1/inbox/requests/:id/answer',
    role: 'person',
    summary: 'Answer a question, dismiss a notification, or reject a proposal with text',
    body: Answer,
    answers: [[200, InboxItem]],
  })
  answer(@Signed() { person, body }: SignedCall, @PathId() id: string): Promise<InboxItem> {
    return this.inbox.answer(person, id, checkAs(Answer, body, 'BAD_BODY'));
  }

  @Route({
    method: 'POST',
    path: 'v1/inbox/requests/:id/changes',
    role: 'person',
    summary: "Change a proposal's limits, which leads to a new confirmation",
    body: ChangeRequest,
    answers: [[200, InboxItem]],
  })
  change(@Signed() { person, body }: SignedCall, @PathId() id: string): Promise<InboxItem> {
    return this.inbox.change(person, id, checkAs(ChangeRequest, body, 'BAD_BODY'));
  }

  @Route({
    method: 'POST',
    path: 'v1/inbox/requests/:id/approval',
    role: 'person',
    summary: 'Log the approval of a confirmation, and get the two entries to cite',
    body: ApprovalRequest,
    answers: [[200, ApprovalEvidence]],
  })
  approve(@Signed() { person, body }: SignedCall, @PathId() id: string): Promise<ApprovalEvidence> {
    return this.signing.approve(person, id, checkAs(ApprovalRequest, body, 'BAD_BODY'));
  }

  @Route({
    method: 'POST',
    path: 'v1/inbox/requests/:id/signatures',
    role: 'person',
    summary: 'Hand in the signed Decision and Mandate, which are then recorded',
    body: Signatures,
    answers: [[200, InboxItem]],
  })
  sign(@Signed() { person, key, body }: SignedCall, @PathId() id: string): Promise<InboxItem> {
    return this.signing.sign(person, key, id, checkAs(Signatures, body, 'BAD_BODY'));
  }

  @Route({
    method: 'POST',
    path: 'v1/inbox/requests/:id/review',
    role: 'person',
    summary: 'Hand in the signed review that approves or refuses an action, which is then recorded',
    body: SignedReview,
    answers: [[200, ReviewedItem]],
  })
  review(@Signed() { person, key, body }: SignedCall, @PathId() id: string): Promise<ReviewedItem> {
    return this.reviewing.answer(person, key, id, checkAs(SignedReview, body, 'BAD_BODY').review);
  }
}

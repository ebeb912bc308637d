import { Controller, Req } from '@nestjs/common';
import { Acknowledgement, pageOf, Paging, type Page } from '#api';
import { ActionsQuery, ActionSummary, Authority, RevocationRequest } from '#approvals';
import { LedgerClient } from '#client';
import { checkAs, Refusal } from '#hacp';
import { ConcurrencyLimit, queryOf, Route, type Request } from '#service';
import { Signed, type SignedCall } from '../../access/index.js';
import { listActions } from './list-actions.js';
import { listAuthority } from './list-authority.js';
import { PersonRecords } from './person-records.js';

/** "My agents". All of it is read from the ledger, so it covers authority that was given in any other way too. */
@Controller()
export class AuthorityController {
  /** Each read makes several searches at once, and the ledger takes 64. A revocation never waits behind them. */
  private readonly reads = new ConcurrencyLimit(12, 'reads of authority');

  constructor(private readonly ledger: LedgerClient) {}

  @Route({
    method: 'GET',
    path: 'v1/inbox/authority',
    role: 'person',
    summary: 'Your Decisions, and who holds Mandates under them',
    query: Paging,
    answers: [[200, pageOf(Authority)]],
  })
  authority(@Signed() { person }: SignedCall, @Req() request: Request): Promise<Page<Authority>> {
    const paging = queryOf(request, Paging);
    return this.reads.hold(() => listAuthority(new PersonRecords(this.ledger, person), paging));
  }

  @Route({
    method: 'GET',
    path: 'v1/inbox/actions',
    role: 'person',
    summary: 'What was done under one of your Decisions',
    query: ActionsQuery,
    answers: [[200, pageOf(ActionSummary)]],
  })
  actions(@Signed() { person }: SignedCall, @Req() request: Request): Promise<Page<ActionSummary>> {
    const query = queryOf(request, ActionsQuery);
    return this.reads.hold(() => listActions(new PersonRecords(this.ledger, person), query));
  }

  @Route({
    method: 'POST',
    path: 'v1/inbox/revocations',
    role: 'person',
    summary: 'Record a revocation of yours. It has taken effect only if its standing is effective',
    body: RevocationRequest,
    answers: [[200, Acknowledgement]],
  })
  revoke(@Signed() { person, body }: SignedCall): Promise<Acknowledgement> {
    const { revocation } = checkAs(RevocationRequest, body, 'BAD_BODY');
    if (revocation.issuer !== person)
      throw new Refusal('FORBIDDEN', 'only a revocation that you have issued yourself is passed on');
    return this.ledger.record(revocation);
  }
}

import { Controller, Req } from '@nestjs/common';
import { Acknowledgement, pageOf, type Page } from '#api';
import { ActionsQuery, ActionSummary, Authority, AuthorityQuery, RevocationRequest } from '#approvals';
import { LedgerClient } from '#client';
import { checkAs, Refusal } from '#hacp';
import { CallerLimit, ConcurrencyLimit, queryOf, Route, type Request } from '#service';
import { Signed, type SignedCall } from '../../access/index.js';
import { listActions } from './list-actions.js';
import { listAuthority } from './list-authority.js';
import { PersonRecords } from './person-records.js';

/** "My agents". All of it is read from the ledger, so it covers authority that was given in any other way too. */
@Controller()
export class AuthorityController {
  /** Each read makes several searches at once, and the ledger takes 64. A revocation never waits behind them. */
  private readonly reads = new ConcurrencyLimit(12, 'reads of authority');
  /** An agent's own key passes as a person's, and must not keep a person from finding what to revoke. */
  private readonly own = new CallerLimit(3, 'reads of authority');

  constructor(private readonly ledger: LedgerClient) {}

  @Route({
    method: 'GET',
    path: 'v1/inbox/authority',
    role: 'person',
    summary: 'Your Decisions, who holds Mandates under them, and what is used of their totals',
    query: AuthorityQuery,
    answers: [[200, pageOf(Authority)]],
  })
  authority(@Signed() { person }: SignedCall, @Req() request: Request): Promise<Page<Authority>> {
    const query = queryOf(request, AuthorityQuery);
    return this.read(person, (records) => listAuthority(records, query));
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
    return this.read(person, (records) => listActions(records, query));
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

  private read<T>(person: string, list: (records: PersonRecords) => Promise<T>): Promise<T> {
    return this.own.hold(person, () => this.reads.hold(() => list(new PersonRecords(this.ledger, person))));
  }
}

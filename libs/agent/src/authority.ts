import { changesBetween, type ChangedValue, type Proposal, type ProposalRequest } from '#approvals';
import { LedgerError, type LedgerClient } from '#client';
import { assertAbout } from '#evidence';
import {
  chainFaults,
  checkSignedBy,
  Refusal,
  sameJson,
  type Decision,
  type KeyContext,
  type Mandate,
} from '#hacp';

/** The person has signed. Act within `mandate`, which may be narrower than what was proposed. */
export interface Approved {
  state: 'APPROVED';
  id: string;
  decision: Decision;
  mandate: Mandate;
  /** The limits that the person changed. */
  changes: ChangedValue[];
}

/** There is no authority. `REVOKED` means that the person signed, and it was revoked before it was collected. */
export interface NotApproved {
  state: 'REJECTED' | 'EXPIRED' | 'CANCELLED' | 'REVOKED';
  id: string;
  /** The person's words, if they rejected it. */
  correction?: string;
}

export type AuthorityOutcome = Approved | NotApproved;

/** Looks keys up in the ledger. */
export const keysOf = (ledger: LedgerClient) =>
  ({
    verify: ledger.trust.verify,
    resolveKeyRecord: (id: string) =>
      ledger.key(id).catch((error: unknown) => {
        if (error instanceof LedgerError && error.code === 'NOT_FOUND') return undefined;
        throw error;
      }),
  }) satisfies KeyContext;

/** Reads a settled proposal. An approval is believed on the person's signatures and the ledger's, not the service's word. */
export async function outcomeOf(
  { id, state, decision, mandate, changes = [], correction, erased }: Proposal,
  { agent, ledger, asked }: { agent: string; ledger: LedgerClient; asked?: ProposalRequest },
): Promise<AuthorityOutcome> {
  if (state === 'REJECTED') return { state, id, correction };
  if (state === 'EXPIRED' || state === 'CANCELLED') return { state, id };
  if (erased && !mandate) throw new Refusal('ERASED', `what the person signed for ${id} has been erased`);
  if (state !== 'APPROVED' || !decision || !mandate) throw unusable('has no Decision or no Mandate');
  if (mandate.subject !== agent) throw unusable("is another agent's");
  const [fault] = chainFaults(decision, [mandate], 'domain');
  if (fault || mandate.parentMandateRef !== undefined)
    throw unusable(`has a Mandate that is not the root Mandate of its Decision${fault ? ` (${fault})` : ''}`);
  const other = (['principal', 'intent'] as const).find(
    (name) => asked && !sameJson(decision[name], asked[name]),
  );
  if (other) throw unusable(`has another ${other} than was proposed`);

  const statement = await ledger.status(mandate.id);
  if (statement.status === 'REVOKED') return { state: 'REVOKED', id };
  for (const record of [decision, mandate]) {
    const check = await checkSignedBy(record, keysOf(ledger));
    if (check !== 'good') throw unusable(`has a ${record.type} that the person did not sign: ${check}`);
  }
  if (statement.status === 'UNKNOWN') throw unusable('is not in the ledger');
  assertAbout(statement, { decision, mandates: [mandate] });
  return {
    state,
    id,
    decision,
    mandate,
    changes: asked?.constraints ? changesFrom(asked, mandate) : changes,
  };
}

/** Only for a proposal that named its constraints: otherwise the service extracted them, and it alone knows the first ones. */
function changesFrom(
  { principal, intent, constraints = {}, mandate }: ProposalRequest,
  signed: Mandate,
): ChangedValue[] {
  const { subject } = signed;
  const { notAfter, maxDelegationDepth = 0 } = mandate;
  // A Mandate's audience is signed in sorted order.
  const audience = mandate.audience.toSorted();
  return changesBetween(
    { principal, intent, constraints, mandate: { subject, audience, notAfter, maxDelegationDepth } },
    { principal, intent, constraints: signed.constraints, mandate: signed },
  );
}

const unusable = (why: string): Refusal =>
  new Refusal('UNEXPECTED_ANSWER', `the approvals service reports an approval that ${why}`);

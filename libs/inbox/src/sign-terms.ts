import type { LoggedRecord } from '#api';
import {
  citationsOf,
  readConfirmation,
  type ApprovalEvidence,
  type Confirmation,
  type Signatures,
} from '#approvals';
import { checkBody, checkInclusion, openLedgerCheckpoint, type Trust } from '#evidence';
import { attestDecision, issueMandate, proposeDecision, Refusal, sameJson, type Signer } from '#hacp';
import { messageOf } from '#hcp';
import { APPROVE } from '#rules';

/** Checks that the two entries are the confirmation that was shown and its approval, so the service cannot choose what is cited. */
export async function checkEvidence(
  { session, confirmation, approval }: ApprovalEvidence,
  shown: Confirmation,
  trust?: Trust,
): Promise<void> {
  const answer = messageOf(approval.entry);
  const approves =
    answer.role === 'acceptance' && answer.value === APPROVE && answer.refIds[0] === shown.refId;
  if (!approves || !sameJson(readConfirmation(confirmation.entry.payload), shown))
    throw new Refusal(
      'TERMS_DIFFER',
      'the service has logged something other than your approval of what you saw',
    );
  for (const logged of [confirmation, approval])
    await checkLogged({ ...logged, record: { session, entry: logged.entry } }, trust);
}

/** Checks that an acknowledgement is of this record and, with `trust`, that the ledger has signed for it. */
export async function checkLogged(logged: Omit<LoggedRecord, 'id'>, trust?: Trust): Promise<void> {
  checkBody(logged, logged);
  if (trust) checkInclusion(logged, await openLedgerCheckpoint(logged.checkpoint, trust, { current: true }));
}

/** Builds the Decision and its root Mandate from the terms that were shown. */
export async function signTerms(
  shown: Confirmation,
  { confirmation, approval }: ApprovalEvidence,
  signer: Signer,
  at = new Date(),
): Promise<Signatures> {
  const { mandate: mandateTerms, ...decisionTerms } = shown.terms;
  // The ids follow from the approval, so the ledger would refuse a second Decision made from the same one.
  const name = approval.leaf.digest.slice('sha256:'.length);
  const proposal = proposeDecision(
    {
      ...decisionTerms,
      id: `dec_${name}`,
      ...citationsOf(shown, [confirmation.leaf.digest, approval.leaf.digest]),
    },
    at,
  );
  const confirmed = shown.fieldSources.map(({ path }) => path);
  const decision = await attestDecision(
    proposal,
    { method: 'DIRECT_CONFIRMATION', assuranceLevel: 'HACP_L2', confirmed },
    signer,
    at,
  );
  return {
    decision,
    mandate: await issueMandate(decision, { ...mandateTerms, id: `mandate_${name}` }, signer, at),
  };
}

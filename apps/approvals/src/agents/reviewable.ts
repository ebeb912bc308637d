import { Injectable } from '@nestjs/common';
import { deniedWhateverTheAnswer, endOfAuthority, requireChainOf, totalsWithoutRoom } from '#approvals';
import { isUnderAudience } from '#audit';
import { LedgerClient } from '#client';
import { verifySignature } from '#ed25519';
import {
  keyUseFault,
  PURPOSES,
  quote,
  Refusal,
  TOTALS,
  validityFault,
  type ActionEnvelope,
  type Mandate,
  type Receipt,
} from '#hacp';
import { checkSignature, contentOf, excessesOf, scopeDenials, unknownKey, type KeyState } from '#rules';
import { chainOf, totalsOf, unlessMissing, type ActionChain } from '../requests/index.js';

/** Checks, against the ledger alone, that a REVIEW is real and that an approval could let its action run. */
@Injectable()
export class Reviewable {
  constructor(private readonly ledger: LedgerClient) {}

  /** `receipt` is a REVIEW of `envelope`, and `envelope` names the caller as its agent. */
  async check(envelope: ActionEnvelope, receipt: Receipt): Promise<ActionChain> {
    await this.keyThatSigned(envelope);
    const receiver = await this.keyThatSigned(receipt);
    const chain = await chainOf(this.ledger, envelope);
    requireChainOf(envelope, chain.decision, chain.mandates);
    requireReceiver(receiver, chain.leaf, envelope);
    requireAllowed(chain, envelope);
    requireAnswerable(receipt, chain);
    await this.requireNotRun(receipt, chain);
    if (
      (await totalsOf(this.ledger, chain)).some(({ usage }) => totalsWithoutRoom(usage, envelope).length > 0)
    )
      throw new Refusal(
        'BUDGET_EXCEEDED',
        'a total has no room for this action, and no review overrides that',
      );
    return chain;
  }

  private async keyThatSigned(record: ActionEnvelope | Receipt): Promise<KeyState> {
    const { verificationMethod, createdAt } = record.proof;
    const [excess] = excessesOf(contentOf(record));
    if (excess) throw excess.refusal;
    const key = await unlessMissing(this.ledger.key(verificationMethod));
    if (!key) throw unknownKey(verificationMethod);
    await checkSignature(record, key, verifySignature);
    const fault = keyUseFault(key, {
      to: 'rely',
      purpose: PURPOSES[record.type],
      signedAt: Date.parse(createdAt),
    });
    if (fault) throw fault;
    return key;
  }

  private async requireNotRun({ actionDigest, verifier }: Receipt, { decision }: ActionChain): Promise<void> {
    const query = { principal: decision.principal.id, actionDigest, receiver: verifier, limit: 1 };
    const { items } = await this.ledger.search({ ...query, kind: 'receipt', verdict: 'ALLOW' });
    if (items.length > 0)
      throw new Refusal('NOT_REVIEWABLE', 'the receiver has allowed this envelope already');
  }
}

/** Anyone can sign a REVIEW of any envelope. The person is told who asks, so it must be the receiver that would act. */
function requireReceiver(key: KeyState, { audience }: Mandate, { action }: ActionEnvelope): void {
  const addressed = audience.filter((each) => isUnderAudience(action.target, each));
  const wanted = addressed.length > 0 ? addressed : audience;
  if (!key.personal && [key.controller, ...(key.audiences ?? [])].some((each) => wanted.includes(each)))
    return;
  throw new Refusal(
    'SIGNER_NOT_AUTHORIZED',
    `the Receipt's key ${quote(key.verificationMethod)} is not registered for the audience ${quote(wanted.join(', '))}`,
  );
}

/** An approval lifts the envelope's age limit. What only a receiver's own evaluators could judge is left to them. */
function requireAllowed({ decision, mandates, leaf, status }: ActionChain, envelope: ActionEnvelope): void {
  if (status.status === 'REVOKED') throw new Refusal('MANDATE_REVOKED', 'the Mandate has been revoked');
  const timing = { now: Date.now(), maxEnvelopeAgeMs: Infinity };
  const untimely =
    endOfAuthority(mandates) <= timing.now ? 'MANDATE_EXPIRED' : validityFault(mandates, envelope, timing);
  if (untimely) throw deniedWhateverTheAnswer([untimely]);
  const denials = scopeDenials(decision, leaf, envelope, timing.now);
  if (denials.length > 0) throw deniedWhateverTheAnswer(denials);
}

function requireAnswerable({ reasonCodes }: Receipt, { status }: ActionChain): void {
  const total = TOTALS.find((name) => reasonCodes.includes(`CONSTRAINT_REQUIRES_EVALUATOR:${name}`));
  if (total)
    throw new Refusal(
      'NOT_REVIEWABLE',
      `this receiver does not keep to ${total}, and no review overrides a total`,
    );
  if (status.supersededBy && !reasonCodes.includes('DECISION_SUPERSEDED'))
    throw new Refusal(
      'NOT_REVIEWABLE',
      'a newer Decision follows on from this one, and the Receipt does not say so: sign the action again',
    );
}

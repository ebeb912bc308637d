import {
  digestOf,
  keyUseFault,
  proofOf,
  PURPOSES,
  quote,
  Refusal,
  validityFault,
  type ActionEnvelope,
  type Decision,
  type Mandate,
  type Reservation,
} from '#hacp';
import { scopeDenials } from './action-denial.js';
import { unknownKey } from './admission.js';
import { isUnderAudience } from './audit/audience.js';
import { factName } from './budget-facts.js';
import { addTally, chargeOf, passedTotals } from './budget.js';
import { unique } from './group.js';
import { extensionKeyRefusal } from './kinds/extension.js';
import type { LogState, Needs } from './kinds/log-state.js';
import { signingKeyOf } from './kinds/signed.js';
import { countingAmong, reviewFactsOf, reviewsAmong } from './logged-reviews.js';
import type { RecordedChain } from './recorded-chain.js';
import { ActionDenied, budgetExceeded, ChainRevoked } from './reservation-refusals.js';
import { approvalsAt, isRefused } from './review.js';
import { judge } from './status.js';

/** A reservation, the envelope whose digest it gives, and that envelope's chain. */
export interface ReservationClaim {
  reservation: Reservation;
  envelope: ActionEnvelope;
  authority: RecordedChain;
}

/** What `decideReservation` reads, besides the chain's cutoffs and the keys of the reviews in these facts. */
export function reservationNeeds({ reservation, envelope, authority }: ReservationClaim): Needs {
  const { actionDigest, verifier } = reservation;
  return {
    keys: [reservation, envelope, authority.decision, ...authority.mandates].map(signingKeyOf),
    budgetFacts: [
      factName.reserved(actionDigest),
      factName.outcome(actionDigest, verifier),
      ...reviewFactsOf(actionDigest, authority.decision.principal),
      ...authority.links.map(({ index }) => factName.used(index)),
    ],
  };
}

/**
 * Grants a reservation, finds that it repeats one, or refuses it. The parties are checked first, so that only a receiver
 * that holds the envelope of the Mandate's own agent learns anything more.
 */
export function decideReservation(claim: ReservationClaim, log: LogState): { repeatOf?: number } | Refusal {
  const { reservation, authority } = claim;
  const { actionDigest, verifier } = reservation;
  const refusal = verifierRefusal(reservation, log) ?? addressDenial(claim) ?? cutoffRefusal(authority, log);
  if (refusal) return refusal;

  const reserved = log.budgets.get(factName.reserved(actionDigest));
  const outcome = log.budgets.get(factName.outcome(actionDigest, verifier));
  if (reserved && reserved.verifier !== verifier)
    return new Refusal('ALREADY_RESERVED', 'another verifier has reserved this envelope');
  if (outcome && (outcome.settled || (reserved && reserved.index < outcome.index)))
    return new Refusal(
      'ALREADY_SETTLED',
      `the verifier reported this envelope's outcome at entry ${outcome.index}`,
    );

  const { principal } = authority.decision;
  const reviews = countingAmong(reviewsAmong(log.budgets, actionDigest, principal), principal, (id) =>
    log.keys.get(id),
  );
  if (isRefused(reviews)) return new ActionDenied('its review was refused', ['HUMAN_REFUSED']);
  const isApproved = approvalsAt(reviews, log.now).some(({ key }) => !key.compromisedSince);
  // A repeat takes nothing more, so neither the time that has passed nor a total that has filled up stands in its way.
  if (reserved) return signerDenial(claim, log) ?? { repeatOf: reserved.index };
  return (
    signerDenial(claim, log) ?? actionDenial(claim, log.now, isApproved) ?? totalsRefusal(claim, log) ?? {}
  );
}

function verifierRefusal(reservation: Reservation, log: LogState): Refusal | undefined {
  const key = log.keys.get(signingKeyOf(reservation));
  if (!key) return unknownKey(signingKeyOf(reservation));
  const fault = extensionKeyRefusal(reservation, log);
  // Like any record, one that is logged may be sent again after its key has been retired.
  if (fault && !(fault.code === 'KEY_RETIRED' && log.digests.has(digestOf(reservation)))) return fault;
  if (key.audiences?.includes(reservation.audience)) return undefined;
  return new Refusal(
    'SIGNER_NOT_AUTHORIZED',
    `the key ${quote(key.verificationMethod)} is not registered with the audience ${quote(reservation.audience)}`,
  );
}

function addressDenial({
  reservation: { audience },
  envelope,
  authority,
}: ReservationClaim): Refusal | undefined {
  const { leaf, denials } = authority;
  if (leaf.subject !== envelope.agent)
    return new ActionDenied("the envelope's agent does not hold its Mandate", ['MANDATE_SUBJECT_MISMATCH']);
  if (!leaf.audience.includes(audience))
    return new ActionDenied(`the Mandate is not meant for ${quote(audience)}`, ['AUDIENCE_MISMATCH']);
  if (!isUnderAudience(envelope.action.target, audience))
    return new ActionDenied(`the action's target is not under ${quote(audience)}`, ['TARGET_MISMATCH']);
  return denials.length > 0 ? new ActionDenied('the chain is not validly delegated', denials) : undefined;
}

function cutoffRefusal({ chain }: RecordedChain, log: LogState): Refusal | undefined {
  const now = Math.max(log.now, log.highWaterMark);
  const { status, cutoff } = judge(chain, (target) => log.cutoffs.of(target), { now });
  return status === 'REVOKED' && cutoff ? new ChainRevoked(cutoff) : undefined;
}

const SIGNER_CODES = {
  decision: 'DECISION_ATTESTATION_INVALID',
  mandate: 'MANDATE_SIGNER_NOT_AUTHORIZED',
  'action-envelope': 'ACTION_SIGNER_NOT_AUTHORIZED',
};

/** A retirement may be backdated, so even a logged Decision or Mandate can turn out to be signed too late. */
function signerDenial({ envelope, authority }: ReservationClaim, log: LogState): Refusal | undefined {
  const records: (ActionEnvelope | Decision | Mandate)[] = [
    envelope,
    authority.decision,
    ...authority.mandates,
  ];
  for (const record of records) {
    const { verificationMethod, createdAt } = proofOf(record);
    const key = log.keys.get(verificationMethod);
    const use = { purpose: PURPOSES[record.type], signedAt: Date.parse(createdAt), receivedAt: log.now };
    const fault = key ? keyUseFault(key, { to: 'rely', ...use }) : unknownKey(verificationMethod);
    if (fault) return new ActionDenied(fault.message, [SIGNER_CODES[record.type]]);
  }
  return undefined;
}

function actionDenial(
  { envelope, authority }: ReservationClaim,
  now: number,
  isApproved: boolean,
): Refusal | undefined {
  const { decision, mandates, leaf } = authority;
  const untimely = validityFault(mandates, envelope, {
    now,
    maxEnvelopeAgeMs: isApproved ? Infinity : undefined,
  });
  if (untimely === 'ACTION_TOO_OLD')
    return new ActionDenied('the envelope is neither fresh nor approved', [untimely]);
  // A valid chain keeps every total down to its last Mandate, so an action that can be counted there can be everywhere.
  const denials = untimely ? [untimely] : scopeDenials(decision, leaf, envelope, now);
  return denials.length > 0 ? new ActionDenied('the chain denies the action', denials) : undefined;
}

function totalsRefusal(
  { envelope, authority }: ReservationClaim,
  { budgets }: LogState,
): Refusal | undefined {
  const passed = authority.links.flatMap(({ index, constraints }) =>
    passedTotals(constraints, addTally(budgets.usedUnder(index), chargeOf(constraints, envelope))),
  );
  return passed.length > 0 ? budgetExceeded(unique(passed)) : undefined;
}

import { z } from 'zod';
import type { Authority } from './authority.js';
import { isObject } from './canonical.js';
import { delegationFaults, MAX_CHAIN_LENGTH } from './delegation.js';
import { check } from './denial.js';
import { isNarrowerByEvaluator, type Evaluators } from './evaluators.js';
import { isOrganizationOf } from './key.js';
import { ActionEnvelope, Decision, HACP_VERSION, Mandate, type Attestation } from './schemas.js';
import { isTime, type Timing } from './scope.js';
import { checkSignedBy, type KeyContext, type Resolve, type SignatureCheck } from './signature-check.js';
import { isTrusted, type TrustedPrincipals } from './trusted-principals.js';

export interface AuthorityOptions extends KeyContext, Evaluators, Pick<Timing, 'skewMs'> {
  resolveMandate: Resolve<Mandate>;
  resolveDecision: Resolve<Decision>;
  /** `HACP_L1` unless given. */
  minAssurance?: Attestation['assuranceLevel'];
  /** Whose Decisions count. Without it, those of anyone whose key can be resolved. */
  trust?: TrustedPrincipals;
}

// Version, times and proof each have a step and a code of their own, so the shape check lets them through.
const anything = z.unknown().optional();
const EnvelopeShape = ActionEnvelope.extend({ proof: anything });
const MandateShape = Mandate.extend({
  hacpVersion: anything,
  type: anything,
  validFrom: z.string(),
  notAfter: z.string(),
  proof: anything,
});

/** Gives the value back if it is an envelope that its agent signed. */
export async function authenticate(
  value: unknown,
  options: AuthorityOptions,
  now: number,
): Promise<ActionEnvelope> {
  check(
    isObject(value) && value.hacpVersion === HACP_VERSION && value.type === 'action-envelope',
    'VERSION_OR_TYPE_NOT_SUPPORTED',
  );
  check(isTime(value.createdAt), 'ACTION_TIME_INVALID');
  check(EnvelopeShape.safeParse(value).success, 'MALFORMED_ENVELOPE');
  const envelope = value as unknown as ActionEnvelope;
  const signature = await checkSignedBy(envelope, options, { receivedAt: now, skewMs: options.skewMs });
  checkKeyIsKnown(signature);
  check(signature !== 'bad signature', 'ACTION_SIGNATURE_INVALID');
  check(signature === 'good', 'ACTION_SIGNER_NOT_AUTHORIZED');
  return envelope;
}

/** Looks an envelope's chain up, and checks each signature and each delegation. */
export async function resolveAuthority(
  envelope: ActionEnvelope,
  options: AuthorityOptions,
): Promise<Authority> {
  const mandates: Mandate[] = [];
  for (let ref: string | undefined = envelope.mandateRef; ref; ref = mandates[0]?.parentMandateRef) {
    check(mandates.length < MAX_CHAIN_LENGTH && !mandates.some(({ id }) => id === ref), 'INVALID_MANDATE');
    const mandate: Mandate | undefined | null = await options.resolveMandate(ref);
    check(mandate, 'OBJECT_NOT_FOUND');
    check(MandateShape.safeParse(mandate).success, 'INVALID_MANDATE');
    check(mandate.id === ref, 'DELEGATION_REFERENCE_MISMATCH');
    mandates.unshift(mandate);
  }
  const leaf = mandates.at(-1);
  check(leaf, 'MANDATE_NOT_FOUND');

  const decision = await options.resolveDecision(leaf.decisionRef);
  check(decision, 'OBJECT_NOT_FOUND');
  const isAttested =
    Decision.safeParse(decision).success &&
    decision.attestation.attestedAt === decision.attestation.proof.createdAt;
  check(isAttested && decision.id === leaf.decisionRef, 'DECISION_ATTESTATION_INVALID');
  const attestation = await checkSignedBy(decision, options);
  checkKeyIsKnown(attestation);
  check(attestation === 'good', 'DECISION_ATTESTATION_INVALID');
  check(decision.attestation.assuranceLevel >= (options.minAssurance ?? 'HACP_L1'), 'ASSURANCE_TOO_LOW');
  if (options.trust) check(await isTrusted(decision, options.trust, options), 'PRINCIPAL_NOT_TRUSTED');

  const faults: string[] = [];
  for (const [i, mandate] of mandates.entries()) {
    if (mandate.hacpVersion !== HACP_VERSION || mandate.type !== 'mandate') {
      faults.push('INVALID_MANDATE_TYPE_OR_VERSION');
      continue;
    }
    if (mandate.decisionRef !== decision.id) faults.push('DECISION_CHAIN_MISMATCH');
    const asOrganization = i === 0 && isOrganizationOf(mandate.issuer, decision.principal);
    const signature = await checkSignedBy(mandate, options, { asOrganization });
    checkKeyIsKnown(signature);
    if (signature !== 'good')
      faults.push(
        signature === 'bad signature' ? 'MANDATE_SIGNATURE_INVALID' : 'MANDATE_SIGNER_NOT_AUTHORIZED',
      );
    const parent = mandates[i - 1];
    const above = parent ? ({ ...parent, type: 'mandate' } as const) : decision;
    const isNarrower = await isNarrowerByEvaluator(mandate.constraints, above.constraints, options);
    faults.push(...delegationFaults(mandate, above, 'strict', isNarrower));
  }
  check(faults.length === 0, ...faults);
  return { envelope, decision, mandates };
}

const checkKeyIsKnown = (signature: SignatureCheck): void =>
  check(signature !== 'unknown key', 'INVALID_PROOF');

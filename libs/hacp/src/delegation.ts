import { narrows, type Profile } from './constraints.js';
import type { ErrorCode } from './error-codes.js';
import type { Unsigned } from './proof.js';
import type { Decision, Mandate } from './schemas.js';

/** The longest chain: a root Mandate and eight delegations. */
export const MAX_CHAIN_LENGTH = 9;

/**
 * Reason codes for whatever a Mandate claims beyond its parent or, for a root, its Decision. `isNarrower` is for a
 * caller that has compared the constraints itself.
 */
export function delegationFaults(
  mandate: Unsigned<Mandate>,
  above: Mandate | Decision,
  profile: Profile = 'strict',
  isNarrower = narrows(mandate.constraints, above.constraints, profile),
): string[] {
  const checks =
    above.type === 'decision'
      ? rootChecks(mandate, above, isNarrower)
      : childChecks(mandate, above, isNarrower);
  return (Object.keys(checks) as ErrorCode[]).filter((code) => !checks[code]);
}

/** Reason codes for a whole chain, given root first. It checks no signature. */
export function chainFaults(
  decision: Decision,
  mandates: readonly Mandate[],
  profile: Profile = 'strict',
): string[] {
  const faults = mandates.flatMap((mandate, i) => [
    ...(mandate.decisionRef === decision.id ? [] : ['DECISION_CHAIN_MISMATCH']),
    ...delegationFaults(mandate, mandates[i - 1] ?? decision, profile),
  ]);
  return [...new Set(faults)];
}

/** Whether each Mandate stays within the one above it, by the most lenient rules that a receiver may apply. */
export const isValidlyDelegated = (decision: Decision, mandates: readonly Mandate[]): boolean =>
  chainFaults(decision, mandates, 'domain').length === 0;

/** Whether each rule holds, under the code that reports its breach. */
type Checks = Partial<Record<ErrorCode, boolean>>;

const rootChecks = (
  root: Unsigned<Mandate>,
  { principal, intent }: Decision,
  isNarrower: boolean,
): Checks => ({
  ROOT_ISSUER_NOT_AUTHORIZED: root.issuer === principal.id || root.issuer === principal.organization,
  ROOT_CONSTRAINT_ESCALATION: isNarrower,
  INTENT_PERMISSION_ESCALATION: root.permissions.every((permission) => permission === intent.type),
});

const childChecks = (child: Unsigned<Mandate>, parent: Mandate, isNarrower: boolean): Checks => ({
  DELEGATION_IDENTITY_DISCONTINUITY: child.issuer === parent.subject,
  DELEGATION_REFERENCE_MISMATCH: child.parentMandateRef === parent.id,
  DELEGATION_NOT_PERMITTED: parent.maxDelegationDepth >= 1,
  DELEGATION_DEPTH_NOT_ATTENUATED: child.maxDelegationDepth < parent.maxDelegationDepth,
  PERMISSION_ESCALATION: isSubset(child.permissions, parent.permissions),
  AUDIENCE_ESCALATION: isSubset(child.audience, parent.audience),
  VALIDITY_ESCALATION: !(Date.parse(child.notAfter) > Date.parse(parent.notAfter)),
  CONSTRAINT_ESCALATION: isNarrower,
});

function isSubset(items: string[], of: string[]): boolean {
  const allowed = new Set(of);
  return items.every((item) => allowed.has(item));
}

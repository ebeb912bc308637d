import {
  chainFaults,
  isStandardLimit,
  scopeFault,
  type ActionEnvelope,
  type Decision,
  type Mandate,
} from '#hacp';

// What rules an action out at every receiver. The standard limits are judged strictly. A receiver may have evaluators for
// its domain, so intents and narrowing get the most lenient reading, and a domain's constraints on the action get none.

const WRONG_ISSUER = ['ROOT_ISSUER_NOT_AUTHORIZED', 'DELEGATION_IDENTITY_DISCONTINUITY'];

const withStandardLimits = <T extends Decision | Mandate>(record: T): T => ({
  ...record,
  constraints: Object.fromEntries(Object.entries(record.constraints).filter(([key]) => isStandardLimit(key))),
});

/** Reason codes for a chain, given root first, that no receiver may accept. It checks no signature. */
export function chainDenials(decision: Decision, mandates: readonly Mandate[]): string[] {
  const faults = chainFaults(decision, mandates, 'domain');
  // Anyone can sign a Mandate under any other. Told what else is wrong with it, they could find out a hidden one's terms.
  const wrongIssuer = faults.filter((code) => WRONG_ISSUER.includes(code));
  if (wrongIssuer.length > 0) return wrongIssuer;
  const strict = chainFaults(withStandardLimits(decision), mandates.map(withStandardLimits), 'strict');
  return [...new Set([...faults, ...strict])];
}

/** Reason codes for an action that its Mandate's permissions and limits, or the Decision's intent, deny. A REVIEW is no denial. */
export function scopeDenials(
  decision: Decision,
  leaf: Mandate,
  envelope: ActionEnvelope,
  now: number,
): string[] {
  const byIntent = scopeFault(decision, { ...leaf, constraints: {} }, envelope, { now }, 'domain');
  if (byIntent?.verdict === 'DENY') return byIntent.reasonCodes;
  const anyParameters = { ...decision, intent: { ...decision.intent, parameters: undefined } };
  const byLimits = scopeFault(anyParameters, withStandardLimits(leaf), envelope, { now }, 'strict', {
    countsTotals: true,
  });
  return byLimits?.verdict === 'DENY' ? byLimits.reasonCodes : [];
}

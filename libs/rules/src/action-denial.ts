import { chainFaults, isTotal, scopeFault, type ActionEnvelope, type Decision, type Mandate } from '#hacp';

// What rules an action out at every receiver. HACP's own limits are judged strictly. A receiver may have evaluators for
// its domain, so intents and narrowing get the most lenient reading, and a domain's constraints on the action get none.

const OWN_LIMITS = new Set(['maxAmount', 'maxQuantity', 'allowedTargets', 'notAfter']);

const withOwnLimits = <T extends Decision | Mandate>(record: T): T => ({
  ...record,
  constraints: Object.fromEntries(
    Object.entries(record.constraints).filter(([key]) => OWN_LIMITS.has(key) || isTotal(key)),
  ),
});

/** Reason codes for a chain, given root first, that no receiver may accept. It checks no signature. */
export const chainDenials = (decision: Decision, mandates: readonly Mandate[]): string[] => [
  ...new Set([
    ...chainFaults(decision, mandates, 'domain'),
    ...chainFaults(withOwnLimits(decision), mandates.map(withOwnLimits), 'strict'),
  ]),
];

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
  const byLimits = scopeFault(anyParameters, withOwnLimits(leaf), envelope, { now }, 'strict', {
    countsTotals: true,
  });
  return byLimits?.verdict === 'DENY' ? byLimits.reasonCodes : [];
}

import { z } from 'zod';
import { Decision, delegationFaults, digestOf, Id, isObject, Mandate, sameJson } from '#hacp';

/** The one answer to a confirmation that lets a Decision rest on it. */
export const APPROVE = 'approve';

/** Everything that a person is asked to sign: a Decision, and its root Mandate. */
export const Terms = z.strictObject({
  principal: Decision.shape.principal,
  intent: Decision.shape.intent,
  constraints: Decision.shape.constraints,
  supersedes: Decision.shape.supersedes,
  mandate: z.strictObject({
    subject: Id,
    audience: Mandate.shape.audience,
    notAfter: Mandate.shape.notAfter,
    maxDelegationDepth: Mandate.shape.maxDelegationDepth,
  }),
});
export type Terms = z.infer<typeof Terms>;

/** Whether an HCP message has `params.hacp`, which only the approvals service may send. */
export const claimsToConfirm = (message: unknown): boolean =>
  isObject(message) && isObject(message.params) && Object.hasOwn(message.params, 'hacp');

/** The `params.hacp` of a `DISCRETE` request, if it has terms or their digest. A message may use that member for other things. */
function offeredIn(message: unknown): Record<string, unknown> | undefined {
  if (!isObject(message) || message.method !== 'hcp/request' || !isObject(message.params)) return undefined;
  const { shape, hacp } = message.params;
  const isDiscrete = isObject(shape) && shape.type === 'DISCRETE';
  return isDiscrete && isObject(hacp) && ('terms' in hacp || 'termsDigest' in hacp) ? hacp : undefined;
}

/** Whether an HCP message is a confirmation, whether or not its terms are well formed. */
export const isConfirmation = (message: unknown): boolean => offeredIn(message) !== undefined;

/** The terms that an HCP message asks a person to confirm. Gives nothing unless it is a confirmation and its digest is theirs. */
export function confirmedTermsOf(message: unknown): Terms | undefined {
  const { terms, termsDigest } = offeredIn(message) ?? {};
  // The message's own object, since a parser's copy may have another digest.
  return Terms.safeParse(terms).success && digestOf(terms) === termsDigest ? (terms as Terms) : undefined;
}

/** The members in which a Decision is not what was confirmed. */
export const decisionDifferences = (decision: Decision, terms: Terms): string[] =>
  (['principal', 'intent', 'constraints', 'supersedes'] as const).filter(
    // Only `supersedes` can be absent, and then it says what an empty list says.
    (name) => !sameJson(decision[name] ?? [], terms[name] ?? []),
  );

/** The members in which a root Mandate of that Decision gives more than was confirmed. A narrower one has none. */
export function mandateExcesses(
  root: Mandate,
  decision: Decision,
  { mandate: most }: Pick<Terms, 'mandate'>,
): string[] {
  const audience = new Set(most.audience);
  const faults = delegationFaults(root, decision, 'domain');
  const isWider = {
    subject: root.subject !== most.subject,
    audience: root.audience.some((name) => !audience.has(name)),
    notAfter: Date.parse(root.notAfter) > Date.parse(most.notAfter),
    maxDelegationDepth: root.maxDelegationDepth > most.maxDelegationDepth,
    constraints: faults.includes('ROOT_CONSTRAINT_ESCALATION'),
    permissions: faults.includes('INTENT_PERMISSION_ESCALATION'),
  };
  return Object.entries(isWider).flatMap(([name, wider]) => (wider ? [name] : []));
}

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

/** Whether an HCP message presents itself as a confirmation, well formed or not. */
export const claimsToConfirm = (message: unknown): boolean =>
  isObject(message) && isObject(message.params) && Object.hasOwn(message.params, 'hacp');

const Confirmation = z.looseObject({
  method: z.literal('hcp/request'),
  params: z.looseObject({
    shape: z.looseObject({ type: z.literal('DISCRETE') }),
    hacp: z.looseObject({ terms: Terms, termsDigest: z.string() }),
  }),
});

/** The terms that an HCP message asks a person to confirm. Gives nothing unless it is a confirmation and its digest is theirs. */
export function confirmedTermsOf(message: unknown): Terms | undefined {
  if (!Confirmation.safeParse(message).success) return undefined;
  // The message's own object, since a parser's copy may have another digest.
  const { terms, termsDigest } = (message as z.infer<typeof Confirmation>).params.hacp;
  return digestOf(terms) === termsDigest ? terms : undefined;
}

/** The members in which a Decision is not what was confirmed. */
export const decisionDifferences = (decision: Decision, terms: Terms): string[] =>
  (['principal', 'intent', 'constraints', 'supersedes'] as const).filter(
    (name) => !sameJson(decision[name] ?? null, terms[name] ?? null),
  );

/** The members in which a root Mandate of that Decision gives more than was confirmed. A narrower one has none. */
export function mandateExcesses(root: Mandate, decision: Decision, { mandate: most }: Terms): string[] {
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

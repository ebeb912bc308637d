import { z } from 'zod';
import type { Authority } from './authority.js';
import { Verdict, type JsonAction, type JsonDecision, type JsonMandate } from './schemas.js';
import type { Outcome } from './scope.js';

export interface PolicyDecision {
  verdict: Verdict;
  reasonCodes?: string[];
}

/** What a policy is shown: the authority, and the same again under the reference SDK's names. */
export interface PolicyContext extends Authority {
  decision: JsonDecision;
  action: JsonAction;
  authenticatedAgent: string;
  mandateChain: JsonMandate[];
}

export interface Policy<Context = Authority> {
  version: string;
  evaluate(authority: Context): PolicyDecision | Promise<PolicyDecision>;
}

/** The reason codes that say which of HACP's checks passed. They come before a policy's own, and are no cause of a refusal. */
export const PASSED_CHECKS: readonly string[] = [
  'DECISION_ATTESTATION_VALID',
  'AGENT_IDENTITY_BOUND',
  'MANDATE_CHAIN_VALID',
  'INTENT_MATCH',
  'WITHIN_SCOPE',
];

const PolicyDecisionShape = z.object({ verdict: Verdict, reasonCodes: z.array(z.string()).optional() });

/** The last step of verification, for an action that has passed every other. Without a policy, the verdict is ALLOW. */
export async function applyPolicy(authority: Authority, policy?: Policy<PolicyContext>): Promise<Outcome> {
  if (!policy) return afterPassing({ verdict: 'ALLOW' });
  const { envelope, mandates } = authority;
  const context = {
    ...authority,
    action: envelope.action,
    authenticatedAgent: envelope.agent,
    mandateChain: mandates,
  } as PolicyContext;
  return afterPassing(checkVerdict('policy.evaluate', await policy.evaluate(context)));
}

/** A verdict on an action that has passed HACP's checks, whose reason codes come first. */
export const afterPassing = ({ verdict, reasonCodes = [] }: PolicyDecision): Outcome => ({
  verdict,
  reasonCodes: [...PASSED_CHECKS, ...reasonCodes],
});

/** A callback that returns no verdict is a programming error, and must not count as an ALLOW. */
export function checkVerdict(callback: string, decision: PolicyDecision): PolicyDecision {
  if (PolicyDecisionShape.safeParse(decision).success) return decision;
  throw new TypeError(`${callback} must give { verdict: ALLOW, DENY or REVIEW, reasonCodes?: string[] }`);
}

import type { Authority } from './authority.js';
import { check, denialOf } from './denial.js';
import { evaluatedScopeFault } from './evaluators.js';
import { authenticate, resolveAuthority, type AuthorityOptions } from './resolve-authority.js';
import type { ActionEnvelope, Mandate } from './schemas.js';
import { validityFault, type Outcome, type ScopeOptions, type Timing } from './scope.js';

export interface RevocationResolver {
  isRevoked(objectRef: string, at: Date, authority: Authority): boolean | Promise<boolean>;
}

export interface ExamineOptions extends AuthorityOptions, Omit<Timing, 'now'> {
  /** Who the receiver's own authentication says is calling. */
  authenticatedAgent: string;
  audience: string;
  revocations: RevocationResolver;
  /** If it says yes, the verdict is REVIEW. */
  isSuperseded?: (decisionId: string) => boolean | Promise<boolean>;
}

/** What the checks found. `envelope` is there if its agent really signed it, and `authority` unless the action is denied. */
export type Examination =
  | { envelope?: ActionEnvelope; authority?: undefined; fault: Outcome }
  | { envelope: ActionEnvelope; authority: Authority; fault?: Outcome };

/**
 * The steps of `verifyAction` that come before the nonce and the policy. It signs and spends nothing, so that no fault is
 * found is not yet an ALLOW.
 */
export async function examineAction(
  value: unknown,
  options: ExamineOptions,
  now: Date,
  scope: ScopeOptions = {},
): Promise<Examination> {
  let envelope: ActionEnvelope | undefined;
  try {
    envelope = await authenticate(value, options, now.getTime());
    check(options.authenticatedAgent === envelope.agent, 'AGENT_AUTHENTICATION_FAILED');
    const authority = await resolveAuthority(envelope, options);
    const fault = await faultOf(authority, options, now, scope);
    return fault?.verdict === 'DENY' ? { envelope, fault } : { envelope, authority, fault };
  } catch (error) {
    return { envelope, fault: denialOf(error) };
  }
}

async function faultOf(
  authority: Authority,
  options: ExamineOptions,
  at: Date,
  scope: ScopeOptions,
): Promise<Outcome | undefined> {
  const { envelope, decision, mandates } = authority;
  const { audience, revocations, skewMs, maxEnvelopeAgeMs } = options;
  const leaf = mandates.at(-1) as Mandate;
  const timing = { now: at.getTime(), skewMs, maxEnvelopeAgeMs };

  check(leaf.subject === envelope.agent, 'MANDATE_SUBJECT_MISMATCH');
  check(leaf.audience.includes(audience), 'AUDIENCE_MISMATCH');
  const untimely = validityFault(mandates, envelope, timing);
  check(!untimely, untimely ?? '');
  for (const { id } of mandates) check(!(await revocations.isRevoked(id, at, authority)), 'MANDATE_REVOKED');
  check(!(await revocations.isRevoked(decision.id, at, authority)), 'DECISION_REVOKED');
  const outOfScope = await evaluatedScopeFault(authority, timing, options, scope);
  if (outOfScope?.verdict === 'DENY' || !(await options.isSuperseded?.(decision.id))) return outOfScope;
  // One REVIEW gives every reason, so that a person is asked once. This one comes first, as a long list is cut short.
  return { verdict: 'REVIEW', reasonCodes: ['DECISION_SUPERSEDED', ...(outOfScope?.reasonCodes ?? [])] };
}

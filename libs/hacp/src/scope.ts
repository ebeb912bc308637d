import { isSame, judgeConstraints, parameterOf, type Profile } from './constraints.js';
import { Time, type ActionEnvelope, type Decision, type Mandate, type Verdict } from './schemas.js';
import { isTotal } from './totals.js';

/** How far two parties' clocks may differ. */
export const CLOCK_SKEW_MS = 60_000;
export const MAX_ENVELOPE_AGE_MS = 5 * 60_000;

export interface Outcome {
  verdict: Verdict;
  reasonCodes: string[];
}

export interface Timing {
  now: number;
  skewMs?: number;
  maxEnvelopeAgeMs?: number;
}

export interface ScopeOptions {
  /** The caller sees to it that totals are added up, so an action that can be counted needs no REVIEW. */
  countsTotals?: boolean;
}

/** Why the time rules an action out, if it does. The reference looks only at the last Mandate. */
export function validityFault(
  mandates: readonly Mandate[],
  envelope: ActionEnvelope | undefined,
  timing: Timing,
  profile: Profile = 'strict',
): string | undefined {
  const { now, skewMs = CLOCK_SKEW_MS, maxEnvelopeAgeMs = MAX_ENVELOPE_AGE_MS } = timing;
  const createdAt = envelope ? Date.parse(envelope.createdAt) : now;
  const binding = profile === 'strict' ? mandates : mandates.slice(-1);
  if (createdAt > now + skewMs) return 'ACTION_CREATED_IN_FUTURE';
  if (binding.some(({ validFrom, notAfter }) => !isTime(validFrom) || !isTime(notAfter)))
    return 'MANDATE_TIME_INVALID';
  if (binding.some(({ validFrom }) => now + skewMs < Date.parse(validFrom))) return 'MANDATE_NOT_YET_VALID';
  if (binding.some(({ notAfter }) => now - skewMs >= Date.parse(notAfter))) return 'MANDATE_EXPIRED';
  return profile === 'strict' && createdAt < now - skewMs - maxEnvelopeAgeMs ? 'ACTION_TOO_OLD' : undefined;
}

/** Why permission, intent or constraints do not allow an action, if they do not. */
export function scopeFault(
  decision: Decision,
  leaf: Mandate,
  { action }: ActionEnvelope,
  timing: Timing,
  profile: Profile = 'strict',
  { countsTotals = false }: ScopeOptions = {},
): Outcome | undefined {
  if (!leaf.permissions.includes(action.type))
    return { verdict: 'DENY', reasonCodes: ['ACTION_OUT_OF_SCOPE'] };

  const unjudged: string[] = [];
  const intentCodes = Object.entries(decision.intent.parameters ?? {}).flatMap(([key, wanted]) => {
    const value = parameterOf(action, key);
    if (value === undefined) return [`INTENT_PARAMETER_MISSING:${key}`];
    const matches = isSame(value, wanted, profile);
    if (matches === undefined) unjudged.push(`INTENT_REQUIRES_EVALUATOR:${key}`);
    return matches === false ? [`INTENT_PARAMETER_MISMATCH:${key}`] : [];
  });
  if (action.type !== decision.intent.type) intentCodes.unshift('INTENT_TYPE_MISMATCH');
  if (intentCodes.length > 0) return { verdict: 'DENY', reasonCodes: intentCodes };

  const unmet = judgeConstraints(
    leaf.constraints,
    action,
    timing.now - (timing.skewMs ?? CLOCK_SKEW_MS),
    profile,
  ).filter(({ key, broken }) => broken || !countsTotals || !isTotal(key));
  if (unmet.length + unjudged.length === 0) return undefined;
  const reasonCodes = unmet.map(
    ({ key, broken }) => `${broken ? 'CONSTRAINT_VIOLATION' : 'CONSTRAINT_REQUIRES_EVALUATOR'}:${key}`,
  );
  return {
    verdict: unmet.some(({ broken }) => broken) ? 'DENY' : 'REVIEW',
    reasonCodes: unjudged.concat(reasonCodes),
  };
}

export const isTime = (value: unknown): value is string => Time.safeParse(value).success;

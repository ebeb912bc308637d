import type { Authority } from './authority.js';
import { isStandardLimit, narrows } from './constraints.js';
import { checkVerdict, type PolicyDecision } from './policy.js';
import type { JsonAction, JsonDecision, Mandate } from './schemas.js';
import { scopeFault, type Outcome, type ScopeOptions, type Timing } from './scope.js';
import { isTotal } from './totals.js';

type Constraints = JsonDecision['constraints'];
type Members = Record<string, unknown>;

/**
 * A receiver's own reading of its domain's terms, in the reference SDK's shapes. Each takes the place of the built-in rule
 * for those terms. None can lift a total, `maxAmount`, `maxQuantity`, `allowedTargets`, `notAfter` or the intent's type:
 * a person who signs one of those must be able to count on it at every receiver.
 */
export interface Evaluators {
  /** Given the last Mandate's constraints, but for its totals. It must not allow one that it does not know. */
  evaluateConstraints?(
    constraints: Constraints,
    action: JsonAction,
  ): PolicyDecision | Promise<PolicyDecision>;
  evaluateIntent?(
    intent: JsonDecision['intent'],
    action: JsonAction,
  ): PolicyDecision | Promise<PolicyDecision>;
  /** Given a Mandate's constraints and those above it, but for their totals. */
  isConstraintSetNarrower?(child: Constraints, parent: Constraints): boolean | Promise<boolean>;
}

/** Like `scopeFault`, with a receiver's evaluators. They are not asked about an action that is denied without them. */
export async function evaluatedScopeFault(
  { decision, mandates, envelope }: Authority,
  timing: Timing,
  options: Evaluators,
  scope: ScopeOptions,
): Promise<Outcome | undefined> {
  const leaf = mandates.at(-1) as Mandate;
  const builtIn = scopeFault(
    options.evaluateIntent ? { ...decision, intent: { ...decision.intent, parameters: {} } } : decision,
    options.evaluateConstraints ? { ...leaf, constraints: standardLimitsOf(leaf.constraints) } : leaf,
    envelope,
    timing,
    'strict',
    scope,
  );
  if (builtIn?.verdict === 'DENY') return builtIn;

  const action = envelope.action as JsonAction;
  const faults = builtIn ? [builtIn] : [];
  const note = (name: keyof Evaluators, answer: PolicyDecision) => {
    const { verdict, reasonCodes = [] } = checkVerdict(name, answer);
    if (verdict === 'ALLOW') return;
    faults.push({ verdict, reasonCodes: reasonCodes.length > 0 ? reasonCodes : [`EVALUATOR_${verdict}`] });
  };
  if (options.evaluateIntent)
    note('evaluateIntent', await options.evaluateIntent(decision.intent as JsonDecision['intent'], action));
  if (options.evaluateConstraints)
    note('evaluateConstraints', await options.evaluateConstraints(withoutTotals(leaf.constraints), action));
  if (faults.length === 0) return undefined;
  return {
    verdict: faults.some(({ verdict }) => verdict === 'DENY') ? 'DENY' : 'REVIEW',
    reasonCodes: faults.flatMap(({ reasonCodes }) => reasonCodes),
  };
}

/** Whether a child's constraints stay within its parent's, or `undefined` if the receiver has no rule of its own. */
export async function isNarrowerByEvaluator(
  child: Members,
  parent: Members,
  evaluators: Evaluators,
): Promise<boolean | undefined> {
  if (!evaluators.isConstraintSetNarrower) return undefined;
  if (!narrows(child, standardLimitsOf(parent))) return false;
  const answer: unknown = await evaluators.isConstraintSetNarrower(
    withoutTotals(child),
    withoutTotals(parent),
  );
  if (typeof answer !== 'boolean') throw new TypeError('isConstraintSetNarrower must give true or false');
  return answer;
}

const only = (members: Members, keeps: (key: string) => boolean): Constraints =>
  Object.fromEntries(Object.entries(members).filter(([key]) => keeps(key))) as Constraints;
const standardLimitsOf = (constraints: Members): Constraints => only(constraints, isStandardLimit);
const withoutTotals = (constraints: Members): Constraints => only(constraints, (key) => !isTotal(key));

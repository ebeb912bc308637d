import { canonicalJson, isObject, sameJson } from './canonical.js';
import { parseAmount } from './decimal.js';
import { isInInterval } from './interval.js';
import type { ActionEnvelope } from './schemas.js';
import { isCountable, isTotal, isTotalWithin } from './totals.js';

/**
 * `reference` is what the reference SDK accepts, including its unsafe cases. An audit uses it to tell a receiver's fault from a
 * point on which only this library is stricter. `domain` is the reference SDK with a receiver's own evaluators, which
 * may read a text as an interval. Verification always uses `strict`.
 */
export type Profile = 'strict' | 'reference' | 'domain';

type Members = Record<string, unknown>;
type Action = ActionEnvelope['action'];

/** True or false, or `undefined` if only the receiver could tell. */
type Check = boolean | undefined;

/** A dot segment, an encoded separator, a backslash or white space: a server may resolve these out of the allowed path. */
const ESCAPES_PATH = /(^|\/)(\.|%2e){1,2}($|[/;])|%2f|%5c|%25|[\\\s\p{Cc}]/iu;

/** Whether a constraint means the same at every receiver. Any other is a domain's own. */
export const isStandardLimit = (key: string): boolean =>
  isTotal(key) || ['maxAmount', 'maxQuantity', 'allowedTargets', 'notAfter'].includes(key);

/** Whether the child keeps every constraint of its parent, at the same or a tighter value. It may add more. */
export function narrows(child: Members, parent: Members, profile: Profile = 'strict'): boolean {
  return Object.entries(parent).every(
    ([key, limit]) => Object.hasOwn(child, key) && isNarrower(key, child[key], limit, profile),
  );
}

/** The keys of the constraints that an action breaks, and of those that cannot be judged, in member order. */
export function judgeConstraints(
  constraints: Members,
  action: Action,
  now: number,
  profile: Profile = 'strict',
): { key: string; broken: boolean }[] {
  return Object.entries(constraints).flatMap(([key, limit]) => {
    const passes = satisfies(key, limit, action, now, profile);
    return passes ? [] : [{ key, broken: passes === false }];
  });
}

/** Whether a value is the one that was asked for. Inside an interval, only a receiver's own evaluator could tell. */
export const isSame = (value: unknown, wanted: unknown, profile: Profile): Check =>
  sameJson(value, wanted) || (profile === 'domain' && isInInterval(value, wanted) ? undefined : false);

/** An own member only: a constraint may be named `constructor`. */
export const parameterOf = ({ parameters }: Action, name: string): unknown =>
  Object.hasOwn(parameters, name) ? parameters[name] : undefined;

function satisfies(key: string, limit: unknown, action: Action, now: number, profile: Profile): Check {
  // Only a reservation shows that a total has room. A parameter of the same name shows nothing.
  if (isTotal(key)) return isCountable(key, limit, action) ? undefined : false;
  switch (key) {
    case 'maxAmount':
      return isAmountWithin(parameterOf(action, 'amount'), limit, profile);
    case 'maxQuantity':
      return isAtMost(parameterOf(action, 'quantity'), limit, profile);
    case 'allowedTargets':
      return Array.isArray(limit) && limit.every((entry) => typeof entry === 'string')
        ? limit.some((entry) => isUnder(action.target, entry, profile))
        : undefined;
    case 'notAfter':
      return profile !== 'strict' || now < timeOf(limit);
    default: {
      const value = parameterOf(action, key);
      if (value === undefined) return undefined;
      return Array.isArray(limit) ? isAmong(value, limit) : isSame(value, limit, profile);
    }
  }
}

function isNarrower(key: string, value: unknown, limit: unknown, profile: Profile): boolean {
  if (isTotal(key) && isTotalWithin(key, value, limit)) return true;
  // Nothing is counted against a total that cannot be read, such as a list, so a child must not make it readable.
  if (isTotal(key) && profile === 'strict') return sameJson(value, limit);
  if (key === 'maxAmount') return isAmountWithin(value, limit, profile) === true;
  if (key === 'notAfter') return timeOf(value) <= timeOf(limit);
  if (Array.isArray(limit)) return isAmong(value, limit);
  // Any other number is matched exactly against the action, so a smaller one is a different one, not a tighter one.
  const isCeiling = profile !== 'strict' || key === 'maxQuantity';
  return isCeiling && typeof value === 'number' && typeof limit === 'number'
    ? value <= limit
    : isSame(value, limit, profile) !== false;
}

const isAmountWithin = (amount: unknown, limit: unknown, profile: Profile): Check =>
  isObject(amount) && isObject(limit) && amount.currency === limit.currency
    ? isAtMost(amount.value, limit.value, profile)
    : undefined;

function isAtMost(value: unknown, limit: unknown, profile: Profile): Check {
  const [roughly, roughLimit] = [value, limit].map((n) =>
    typeof n === 'string' || typeof n === 'number' ? Number(n) : NaN,
  ) as [number, number];
  if (!Number.isFinite(roughly) || !Number.isFinite(roughLimit)) return undefined;
  if (profile !== 'strict') return roughly <= roughLimit;
  if (roughly < 0 || roughly > roughLimit) return false;
  const [exactly, exactLimit] = [parseAmount(value), parseAmount(limit)];
  return exactly === undefined || exactLimit === undefined ? undefined : exactly <= exactLimit;
}

function isUnder(target: string, entry: string, profile: Profile): boolean {
  if (target === entry) return true;
  const [path = ''] = target.slice(entry.length).split(/[?#]/, 1);
  return target.startsWith(`${entry}/`) && (profile !== 'strict' || !ESCAPES_PATH.test(path));
}

/** Whether a value is one of the entries, or a list of them. */
function isAmong(value: unknown, entries: unknown[]): boolean {
  const allowed = new Set(entries.map(canonicalJson));
  return (
    allowed.has(canonicalJson(value)) ||
    (Array.isArray(value) && value.every((item) => allowed.has(canonicalJson(item))))
  );
}

const timeOf = (value: unknown): number => (typeof value === 'string' ? Date.parse(value) : NaN);

import {
  digestOf,
  isObject,
  parameterOf,
  parseAmount,
  sameJson,
  withoutUndefined,
  type Authority,
  type MoneyValue,
  type Policy,
  type PolicyDecision,
} from '#hacp';
import type { Mapping } from './config.js';
import { lift, MappingFault } from './lift.js';

/** The constraints that read a parameter of another name. */
const LIMITS_ON = new Map([
  ['amount', ['maxAmount', 'maxTotalAmount']],
  ['quantity', ['maxQuantity', 'maxTotalQuantity']],
]);

export interface Binding {
  /** What the upstream will read, which the mapping's pointers lead into. */
  sourceOf: (authority: Authority) => unknown;
  /** The transport's own reasons to deny, as reason codes. It may throw a `MappingFault`. */
  faultsOf?: (authority: Authority) => string[];
}

/** Allows an envelope only if its action is the mapped one, and its parameters are what the upstream will read. */
export function mappingPolicy(mapping: Mapping, binding: Binding): Policy {
  const { reviewAbove } = mapping;
  return {
    version: versionOf(mapping),
    evaluate(authority): PolicyDecision {
      const reasonCodes = denialsOf(mapping, binding, authority);
      if (reasonCodes.length > 0) return { verdict: 'DENY', reasonCodes };
      return reviewAbove && !isAtMost(authority.envelope.action.parameters.amount as MoneyValue, reviewAbove)
        ? { verdict: 'REVIEW', reasonCodes: ['AMOUNT_ABOVE_REVIEW_THRESHOLD'] }
        : { verdict: 'ALLOW' };
    },
  };
}

const versions = new WeakMap<Mapping, string>();

/** It changes with the mapping, so that a Receipt shows which one judged it. */
function versionOf(mapping: Mapping): string {
  const { action, amount, quantity, parameters, reviewAbove } = mapping;
  const version =
    versions.get(mapping) ??
    `hacp-ledger/gateway@1+${digestOf(withoutUndefined({ action, amount, quantity, parameters, reviewAbove })).slice(-12)}`;
  versions.set(mapping, version);
  return version;
}

/** The names that the Decision's intent and the last Mandate's constraints give. That Mandate has all of those above it. */
export const constrainedNames = ({ decision, mandates }: Authority): string[] => [
  ...Object.keys(decision.intent.parameters ?? {}),
  ...Object.keys(mandates.at(-1)?.constraints ?? {}),
];

function denialsOf(mapping: Mapping, { sourceOf, faultsOf }: Binding, authority: Authority): string[] {
  const { action } = authority.envelope;
  if (action.type !== mapping.action) return ['ACTION_TYPE_MISMATCH'];
  const constrained = constrainedNames(authority);
  const isLimited = (name: string) =>
    [name, ...(LIMITS_ON.get(name) ?? [])].some((each) => constrained.includes(each));
  // With no mapping, an agent could show the limit one amount and the upstream another.
  const unmapped = (['amount', 'quantity'] as const).filter(
    (name) => mapping[name] === undefined && isLimited(name),
  );
  // A reviewer and an auditor go by the amount, so it is stated even where nothing limits it.
  const mustMatch = (name: string) =>
    name === 'amount' || isLimited(name) || parameterOf(action, name) !== undefined;
  try {
    const lifted = lift(mapping, sourceOf(authority));
    const differing = [...new Set([...Object.keys(lifted), ...Object.keys(mapping.parameters ?? {})])].filter(
      (name) => mustMatch(name) && !isSame(name, parameterOf(action, name), lifted[name]),
    );
    return [
      ...unmapped.map((name) => `PARAMETER_NOT_MAPPED:${name}`),
      ...differing.map((name) => `PARAMETER_MISMATCH:${name}`),
      ...(faultsOf?.(authority) ?? []),
    ];
  } catch (error) {
    if (error instanceof MappingFault) return [error.reasonCode];
    throw error;
  }
}

function isSame(name: string, claimed: unknown, actual: unknown): boolean {
  if (name === 'amount') {
    const { currency, value } = actual as MoneyValue;
    return (
      isObject(claimed) && claimed.currency === currency && parseAmount(claimed.value) === parseAmount(value)
    );
  }
  if (name === 'quantity') return parseAmount(claimed) === parseAmount(actual);
  return claimed === undefined || actual === undefined ? claimed === actual : sameJson(claimed, actual);
}

/** An amount in another currency cannot be compared, so it is not known to be within the limit. */
export function isAtMost(amount: MoneyValue, limit: MoneyValue): boolean {
  const [value, most] = [parseAmount(amount.value), parseAmount(limit.value)];
  return amount.currency === limit.currency && value !== undefined && most !== undefined && value <= most;
}

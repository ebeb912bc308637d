import { grantFault, type Grant } from '../grant.js';
import { noAccess, requireVerified, valuesOf, type Claims } from './claims.js';
import { fillTemplates } from './id-template.js';
import type { Mapping } from './mapping-file.js';

export interface Mapped extends Grant {
  /** Which rule applied, counting from 1. */
  rule: number;
  identity?: string;
}

/**
 * What a token's claims grant, or a refusal with the reason. Only the first rule that matches applies: roles can do more
 * together than apart, so any sum of rules could grant what none of them does. If that rule cannot be applied, the token
 * is refused, since a later rule may be wider.
 */
export function applyMapping({ identity, rules }: Mapping, claims: Claims): Mapped {
  const index = rules.findIndex(({ when }) => matches(when, claims));
  const rule = rules[index];
  if (!rule) throw noAccess(whyNoRule(rules, claims));
  for (const name of Object.keys(rule.when)) requireVerified(claims, name);
  const grant = { roles: rule.roles, parties: rule.parties && fillTemplates(rule.parties, claims) };
  const fault = grantFault(grant);
  if (fault) throw noAccess(fault);
  const identities = identity === undefined ? [] : fillTemplates([identity], claims);
  if (identities.length > 1) throw noAccess('its claims give more than one identity');
  return { ...grant, rule: index + 1, identity: identities[0] };
}

const matches = (when: Mapping['rules'][number]['when'], claims: Claims): boolean =>
  Object.entries(when).every(([name, wanted]) => {
    const values = valuesOf(claims, name);
    const isHeld = (value: string) => values.includes(value);
    return Array.isArray(wanted) ? wanted.some(isHeld) : wanted.all.every(isHeld);
  });

/** It names claims, and not the values that would have matched. */
function whyNoRule(rules: Mapping['rules'], claims: Claims): string {
  if (rules.length === 0) return 'the operator has mapped no claims to roles, with LEDGER_OIDC_MAPPING';
  const read = new Set(rules.flatMap(({ when }) => Object.keys(when)));
  const missing = [...read].filter((name) => valuesOf(claims, name).length === 0);
  const hint = missing.length > 0 ? `. Of those that the rules read, it lacks ${missing.join(', ')}` : '';
  return `no rule of the mapping matches its claims${hint}`;
}

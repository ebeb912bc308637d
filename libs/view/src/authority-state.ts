import type { StatusStatement } from '#evidence';
import { chainFaults, keyUseFault, PURPOSES, validityFault, type Decision, type Mandate } from '#hacp';
import type { KeyState } from '#rules';
import type { State } from './parts.js';
import { legible, utc } from './words.js';

/** What is known about a Decision or Mandate. */
export interface AuthorityFacts {
  record: Decision | Mandate;
  status?: StatusStatement;
  /** Absent unless the chain is whole. */
  chain?: { decision: Decision; mandates: Mandate[] };
  isBroken: boolean;
  /** The keys of a Mandate's subject. */
  holderKeys: readonly KeyState[];
  /** Whether a compromise of one of those keys would be known. */
  knowsThefts: boolean;
}

export interface AuthorityState {
  /** The gravest first. There is a green one only if there is no other. */
  states: (State & { why?: string })[];
  /** Whether it gives authority at the time of its status. */
  holds: 'yes' | 'no' | 'not yet' | 'unknown';
  isInvalid: boolean;
}

const FAULTS = new Map([
  ['ROOT_ISSUER_NOT_AUTHORIZED', "the issuer is neither the Decision's principal nor their organization"],
  ['ROOT_CONSTRAINT_ESCALATION', "the limits are wider than the Decision's"],
  ['INTENT_PERMISSION_ESCALATION', 'it permits an action that the Decision does not'],
  ['DECISION_CHAIN_MISMATCH', 'the chain names more than one Decision'],
  ['DELEGATION_IDENTITY_DISCONTINUITY', 'the issuer does not hold the Mandate above'],
  ['DELEGATION_NOT_PERMITTED', 'the Mandate above may not be delegated'],
  ['DELEGATION_DEPTH_NOT_ATTENUATED', 'it allows no fewer delegations than the Mandate above'],
  ['PERMISSION_ESCALATION', 'it permits more than the Mandate above'],
  ['AUDIENCE_ESCALATION', 'it names receivers that the Mandate above does not'],
  ['VALIDITY_ESCALATION', 'it outlasts the Mandate above'],
  ['CONSTRAINT_ESCALATION', 'the limits are wider than those of the Mandate above'],
]);

const explained = (codes: string[]): string => codes.map((code) => FAULTS.get(code) ?? code).join('; ');

/** A signed status says only whether something is revoked. This adds every other reason for which it may give no authority. */
export function authorityStateOf(facts: AuthorityFacts): AuthorityState {
  const { record, status, chain, isBroken } = facts;
  const now = Date.parse(status?.at ?? status?.asOf ?? '');
  const invalid = isBroken
    ? 'the chain has a cycle, is too long, or names the wrong kind of record'
    : faultsOf(facts, 'domain');
  const stricter = invalid ? '' : faultsOf(facts, 'strict');
  const untimely = timeFaultOf(facts, now);
  const isRevoked = status?.status === 'REVOKED';
  const isUnknown = !isRevoked && !isBroken && (!chain || status?.status !== 'NOT_REVOKED');
  const stolen = facts.holderKeys.filter(({ compromisedSince }) => compromisedSince !== undefined);
  const use = { to: 'rely', purpose: PURPOSES['action-envelope'], signedAt: now, receivedAt: now } as const;
  const hasNoKey = stolen.length > 0 && facts.holderKeys.every((key) => keyUseFault(key, use));
  const superseders = record.type === 'decision' ? (status?.supersededBy ?? []) : [];

  const states: AuthorityState['states'] = [];
  const add = (tone: State['tone'], label: string, why?: string) => states.push({ tone, label, why });
  if (invalid) add('bad', 'invalid delegation', `It gives no authority. In its chain, ${invalid}.`);
  if (isRevoked) add('bad', 'revoked', endOf(status, 'Ended'));
  if (stolen.length > 0) add('bad', "holder's key compromised", theftOf(stolen, hasNoKey));
  if (isUnknown)
    add('unsure', 'chain incomplete', 'Part of its chain is missing or withheld, so it cannot be judged.');
  if (untimely === 'MANDATE_NOT_YET_VALID') add('unsure', 'not yet valid');
  else if (untimely) add('plain', 'expired');
  if (!isRevoked && status?.revocation) add('unsure', 'revocation scheduled', endOf(status, 'Will end'));
  if (stricter) add('unsure', 'doubtful delegation', `A strict verifier would refuse it: ${stricter}.`);
  if (superseders.length > 0)
    add('unsure', 'superseded', `Superseded by ${legible(superseders.join(', '), 1000)}.`);
  if (states.length === 0 && !facts.knowsThefts) add('plain', 'in force, keys unknown');
  if (states.length === 0) add('good', record.type === 'decision' ? 'not revoked' : 'in force');

  const hasEnded = invalid || isRevoked || hasNoKey || (untimely && untimely !== 'MANDATE_NOT_YET_VALID');
  return {
    states,
    holds: hasEnded ? 'no' : isUnknown ? 'unknown' : untimely ? 'not yet' : 'yes',
    isInvalid: invalid !== '',
  };
}

const faultsOf = ({ chain }: AuthorityFacts, profile: 'domain' | 'strict'): string =>
  explained(chain ? chainFaults(chain.decision, chain.mandates, profile) : []);

/** The constraint `notAfter` ends a Mandate as its own member of that name does. */
function timeFaultOf({ record, chain }: AuthorityFacts, now: number): string | undefined {
  if (record.type === 'decision') return undefined;
  const { notAfter } = record.constraints;
  const limited = typeof notAfter === 'string' ? [{ ...record, notAfter }] : [];
  return validityFault([...(chain?.mandates ?? [record]), ...limited], undefined, { now, skewMs: 0 });
}

function endOf({ revocation }: StatusStatement, verb: string): string | undefined {
  if (!revocation) return undefined;
  const { cause, effectiveAt, recordedAt, index } = revocation;
  return `${verb} by ${cause.replace('-', ' ')}, effective ${utc(effectiveAt)}, recorded ${utc(recordedAt)} (entry ${index}).`;
}

function theftOf(stolen: readonly KeyState[], hasNoKey: boolean): string {
  const keys = stolen.map(
    ({ verificationMethod, compromisedSince = '' }) =>
      `${legible(verificationMethod)} is compromised since ${utc(compromisedSince)}`,
  );
  return `${keys.slice(0, 3).join('; ')}. The holder has ${hasNoKey ? 'no other' : 'another'} key that can act.`;
}

import { fromBase64Url } from '#bytes';
import type { SignedRecord } from './extension-records.js';

/** A public key, whose it is, and what has happened to it. */
export interface VerificationKey {
  verificationMethod: string;
  controller: string;
  publicKeyJwk: { x: string };
  /** For an organization: prefixes of its people's ids. */
  attestsFor?: readonly string[];
  /** It speaks for one person, and never for an organization. */
  personal?: true;
  activatedAt?: string;
  retiredAt?: string;
  compromisedSince?: string;
}

export const publicKeyOf = (key: Pick<VerificationKey, 'publicKeyJwk'>): Uint8Array =>
  fromBase64Url(key.publicKeyJwk.x) ?? new Uint8Array();

/** The identity in whose name a record is made. */
export function signerOf(record: SignedRecord): string {
  switch (record.type) {
    case 'decision':
      return record.principal.id;
    case 'action-envelope':
      return record.agent;
    case 'receipt':
    case 'reservation':
    case 'outcome':
      return record.verifier;
    case 'review':
      return record.reviewer;
    default:
      return record.issuer;
  }
}

/** What the ids of an organization's people start with. */
export const prefixesOf = (organization: string): string[] => [`${organization}:`, `${organization}/`];

/** Whether a Decision gives a party its say as the organization of someone else. A personal key never has that say. */
export const isOrganizationOf = (party: string, principal: { id: string; organization?: string }): boolean =>
  party === principal.organization && party !== principal.id;

/**
 * A key speaks for its controller. An organization's key also attests its own people's Decisions, but
 * `principal.organization` is only the Decision's claim, so the principal's id must also start with one of the organization's prefixes.
 * A personal key attests only its own holder's Decisions, and none that is an institution's.
 */
export function speaksFor(
  key: Pick<VerificationKey, 'controller' | 'attestsFor' | 'personal'>,
  record: SignedRecord,
): boolean {
  const signer = signerOf(record);
  if (key.personal && record.type === 'decision')
    return key.controller === signer && record.principal.type === 'HUMAN';
  if (key.controller === signer) return true;
  if (record.type !== 'decision' || record.principal.organization !== key.controller) return false;
  const prefixes = [...prefixesOf(key.controller), ...(key.attestsFor ?? [])];
  return prefixes.some((prefix) => signer.startsWith(prefix));
}

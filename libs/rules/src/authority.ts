import { z } from 'zod';
import type { Chain, DecisionLink } from './chain.js';

export const Standing = z.enum(['effective', 'pending', 'void']);
export type Standing = z.infer<typeof Standing>;

/**
 * Who may revoke one object of a chain. A Decision: its principal or organization. A Mandate: its issuer, its
 * subject, any ancestor's issuer, or whoever may revoke its Decision.
 */
export function revokersOf(id: string, chain: Chain): string[] {
  const ownersOf = (ref: string) => chain.decisions.filter((decision) => decision.id === ref).flatMap(owners);
  const depth = chain.mandates.findIndex((mandate) => mandate.id === id);
  const mandate = chain.mandates[depth];
  if (!mandate) return ownersOf(id);
  const issuers = chain.mandates.slice(0, depth + 1).map(({ issuer }) => issuer);
  return [...issuers, mandate.subject, ...ownersOf(mandate.decisionRef)];
}

/** Whether a revocation's issuer may revoke the object (`effective`), may not (`void`), or missing records hide which (`pending`). */
export function standingOf(
  { issuer, objectRef }: { issuer: string; objectRef: string },
  chain: Chain,
): Standing {
  if (revokersOf(objectRef, chain).includes(issuer)) return 'effective';
  return chain.missing.length > 0 ? 'pending' : 'void';
}

export const owners = ({ principal, organization }: DecisionLink): string[] =>
  organization === undefined ? [principal] : [principal, organization];

import { quote, Refusal } from '#hacp';
import { decisionIdOf, isUnderParties } from '#rules';
import { hasRole, type Caller } from '#service';
import type { Snapshot } from '../core/index.js';

const reaches = (caller: Caller, id?: string): id is string =>
  id !== undefined && hasRole(caller, 'registrar') && isUnderParties(id, caller.parties ?? []);

/** Throws unless the caller is an admin, or a registrar with this id under its parties. */
export function requireReach(caller: Caller, id?: string): void {
  if (hasRole(caller, 'admin') || reaches(caller, id)) return;
  const why = id === undefined ? 'name one as controller' : `${quote(id)} is not one`;
  throw new Refusal('FORBIDDEN', `this token reaches only the ids under its parties: ${why}`);
}

/** Whose view a search has. A registrar that names one of its people as the principal reads as that person would. */
export const partiesSearching = (caller: Caller, principal?: string): readonly string[] | undefined =>
  reaches(caller, principal) ? [principal] : caller.parties;

/** The same for a question about one Decision or Mandate, whose principal the caller may not know yet. */
export async function partiesReading(
  { facts }: Snapshot,
  caller: Caller,
  id: string,
): Promise<readonly string[] | undefined> {
  if (!caller.parties || !hasRole(caller, 'registrar')) return caller.parties;
  const link = (await facts.links([id])).get(id);
  const decision = link && (await facts.links([decisionIdOf(link)])).get(decisionIdOf(link));
  return partiesSearching(caller, decision?.kind === 'decision' ? decision.principal : undefined);
}

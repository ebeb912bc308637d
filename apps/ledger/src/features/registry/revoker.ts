import { quote, Refusal } from '#hacp';
import { cascadeOf, isUnderParties, type KeyState } from '#rules';
import { hasRole, type Caller } from '#service';

// The limits of the role `revoker`. An admin's token has no parties, and so passes them all.

const reaches = ({ parties }: Caller, id?: string): boolean =>
  !parties || (id !== undefined && isUnderParties(id, parties));

const outOfReach = (why: string): Refusal =>
  new Refusal('FORBIDDEN', `this token reaches only the ids under its parties: ${why}. Nothing was changed`);

/** Whether a caller is a revoker that reaches this party or, given none, every party. */
export const isRevokerOf = (caller: Caller, party?: string): boolean =>
  hasRole(caller, 'revoker') && reaches(caller, party);

export function requireRevokerOf(caller: Caller, party: string): void {
  if (!isRevokerOf(caller, party)) throw outOfReach(`${quote(party)} is not one`);
}

/** A key that is not registered is refused like another party's, so that the answer does not tell them apart. */
export function requireRevokerOfKey(caller: Caller, id: string, key?: KeyState): void {
  if (!isRevokerOf(caller, key?.controller)) throw outOfReach(`${quote(id)} is not the key of one`);
}

/** Throws unless a caller may compromise a key, given all the keys that this could reach. */
export function requireMayCompromise(
  caller: Caller,
  id: string,
  spare: readonly string[],
  keys: readonly KeyState[],
): void {
  const stolen = keys.find(({ verificationMethod }) => verificationMethod === id);
  requireRevokerOfKey(caller, id, stolen);
  if (!stolen || hasRole(caller, 'admin')) return;
  const { aliases, descendants } = cascadeOf(stolen, keys);
  if (![...aliases, ...descendants].every(({ controller }) => reaches(caller, controller)))
    throw outOfReach('the same key is also registered for another party');

  // Sparing declares a key good that a thief may have added. A revoker may only repeat what an admin has declared.
  const spared = new Set(keys.flatMap((key) => (key.spared ? key.verificationMethod : [])));
  const added = spare.find((each) => !spared.has(each));
  if (added !== undefined)
    throw new Refusal(
      'FORBIDDEN',
      `only an admin can spare ${quote(added)}. Nothing was changed: compromise the key without sparing, or ask an admin`,
    );
}

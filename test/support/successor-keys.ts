import { successorOf } from '#kinds';
import { signKeyRotation } from '#rules';

/** A key of `cast.ts` or `personal-keys.ts`, in the form that signs a rotation. */
export const holderOf = ({ key, sign }) => ({ ...key, sign });

export const rotation = (current, next, terms = {}, at = new Date()) =>
  signKeyRotation({ origin: 'any', overlapSeconds: 0, ...terms }, current, holderOf(next), at);

/** The entry that an honest ledger logs for a successor, with any members changed. */
export async function successorEntry(current, next, changes = {}, at = new Date()) {
  const { kind, record } = successorOf(current.key, await rotation(current, next, {}, at));
  return { kind, record: { ...record, ...changes } };
}

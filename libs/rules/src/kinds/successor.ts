import { utf8 } from '#bytes';
import { quote, Refusal, type Proof } from '#hacp';
import { unknownKey } from '../admission.js';
import { predecessorFault, successorFault } from '../key-rotation.js';
import type { KeyChange, KeyState, OrdinaryKeyRecord, VouchedKey } from '../keys.js';
import type { RequestOptions } from './definition.js';
import { registrationsOf, type LogState } from './log-state.js';

// How the two kinds of key are admitted when a rotation brings them. The signatures are checked before.

/** With these limits, the compromise of a key and of all that it leads to fits in one append. */
export const MAX_ROTATIONS = 200;
const MAX_SUCCESSOR_ID_BYTES = 256;

type Vouched = VouchedKey & { voucher?: Proof };

/** Why an ordinary key cannot succeed the one that vouched for it. */
export function successorRefusal(key: OrdinaryKeyRecord, log: LogState): Refusal | undefined {
  const { voucher, verificationMethod: id } = key;
  if (!voucher) return undefined;
  const predecessor = log.keys.get(voucher.verificationMethod);
  if (!predecessor) return unknownKey(voucher.verificationMethod);
  const fault = successorFault({ ...key, voucher }, predecessor, log.now) ?? ownIdRefusal(key, 'a successor');
  if (fault) return fault;
  if (utf8(JSON.stringify(id)).length - 2 > MAX_SUCCESSOR_ID_BYTES)
    return new Refusal(
      'TOO_LARGE',
      `verificationMethod: a successor's id has at most ${MAX_SUCCESSOR_ID_BYTES} bytes`,
    );
  if (registrationsOf(key, log).length > 0)
    return new Refusal(
      'KEY_CONFLICT',
      'this public key is registered already, and a successor must be a new key',
    );
  if (rotationsBefore(predecessor, log) < MAX_ROTATIONS) return undefined;
  return new Refusal(
    'TOO_MANY_KEYS',
    `this key is the last of ${MAX_ROTATIONS} rotations in a row: have an admin register the next with keys add`,
  );
}

/** A personal key's voucher is checked like any other. This adds what a rotation asks of the old key. */
export function personalRotationRefusal(
  { voucher }: Vouched,
  log: LogState,
  { overlapMs }: RequestOptions = {},
): Refusal | undefined {
  const predecessor =
    voucher && overlapMs !== undefined ? log.keys.get(voucher.verificationMethod) : undefined;
  return predecessor && predecessorFault(predecessor, log.now);
}

/** The old key's retirement, which is logged with its successor. A repeat adds it only if it is missing. */
export function retirementOfPredecessor(
  { voucher }: Vouched,
  log: LogState,
  { overlapMs }: RequestOptions = {},
): { kind: string; record: KeyChange }[] {
  const predecessor = voucher && log.keys.get(voucher.verificationMethod);
  if (overlapMs === undefined || !predecessor || predecessor.retiredAt) return [];
  const { verificationMethod } = predecessor;
  const effectiveAt = new Date(log.now + overlapMs).toISOString();
  const reason = 'Its holder rotated it.';
  return [{ kind: 'key-change', record: { verificationMethod, change: 'retired', effectiveAt, reason } }];
}

/** Where a rotation that is sent again was first logged. Its vouchers may have been signed again. */
export function earlierRotation(key: Vouched, log: LogState): number | undefined {
  const logged = log.keys.get(key.verificationMethod);
  const isSame =
    key.voucher &&
    logged?.vouchedBy === key.voucher.verificationMethod &&
    logged.publicKeyJwk.x === key.publicKeyJwk.x &&
    !logged.personal;
  return isSame ? log.keyIndexes.get(key.verificationMethod) : undefined;
}

/** An id is taken for good, so a key that no admin registers may take only one in its holder's own name. */
export function ownIdRefusal(
  { verificationMethod: id, controller }: VouchedKey,
  what: string,
): Refusal | undefined {
  if (id.startsWith(controller) && /^#[^#]+$/.test(id.slice(controller.length))) return undefined;
  return new Refusal(
    'MALFORMED_KEY',
    `verificationMethod: ${what}'s id is its controller, # and a name, such as ${quote(`${controller}#phone`)}`,
  );
}

function rotationsBefore(key: KeyState, log: LogState): number {
  let count = 0;
  for (let id = key.vouchedBy; id !== undefined; id = log.keys.get(id)?.vouchedBy) count++;
  return count;
}

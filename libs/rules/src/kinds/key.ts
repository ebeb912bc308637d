import { checkAs, quote, Refusal } from '#hacp';
import { keyStateOf, OrdinaryKeyRecord, type KeyState } from '../keys.js';
import type { KindDefinition } from './definition.js';
import { registrationsOf, type LogState } from './log-state.js';
import { earlierRotation, retirementOfPredecessor, successorRefusal } from './successor.js';

export const keyKind: KindDefinition<OrdinaryKeyRecord> = {
  parse: (value) => checkAs(OrdinaryKeyRecord, value, 'MALFORMED_RECORD'),
  limited: ({ verificationMethod, controller, audiences, attestsFor, activatedAt, voucher }) => ({
    ids: { verificationMethod },
    names: { controller, audiences, attestsFor },
    lists: { audiences, attestsFor },
    times: { activatedAt, 'voucher.createdAt': voucher?.createdAt },
  }),
  needs: ({ verificationMethod, controller, publicKeyJwk, voucher }) => ({
    keys: [verificationMethod, ...(voucher ? [voucher.verificationMethod] : [])],
    keyMaterial: [publicKeyJwk.x],
    keysOf: voucher ? [controller] : [],
  }),
  repeatOf: earlierRotation,
  refusal: (record, log) => successorRefusal(record, log) ?? registrationRefusal(record, log),
  implied: retirementOfPredecessor,
  evolve(log, record, index) {
    log.keys.set(record.verificationMethod, keyStateOf(record));
    log.keyIndexes.set(record.verificationMethod, index);
  },
  indexed: ({ verificationMethod: id, controller, publicKeyJwk, audiences }) => ({
    key: { id, controller, material: publicKeyJwk.x, audiences },
  }),
  id: (record) => record.verificationMethod,
  party: (record) => record.controller,
};

/** Why a key of either kind cannot be registered beside those in the log. */
export function registrationRefusal(key: KeyState, log: LogState): Refusal | undefined {
  const id = key.verificationMethod;
  if (log.keys.has(id))
    return new Refusal(
      'KEY_CONFLICT',
      `${quote(id)} is registered with other details, and a key never changes: make one with a new id (keygen --key-id)`,
    );
  const others = registrationsOf(key, log);
  const stolen = others.find(({ compromisedSince }) => compromisedSince);
  // A compromise reaches a key under all its ids. Were anyone's public key taken as a personal one, it would end with that.
  const isTaken = others.some(
    (other) =>
      key.personal ??
      ((other.personal ?? other.vouchedBy !== undefined) && other.controller !== key.controller),
  );
  if (stolen) {
    const where = key.personal ? '' : `, under the id ${quote(stolen.verificationMethod)}`;
    return new Refusal('KEY_COMPROMISED', `this key is compromised${where}`);
  }
  return isTaken
    ? new Refusal(
        'KEY_CONFLICT',
        'this public key is registered under another id, and a personal key or a successor is never shared: make a new key',
      )
    : undefined;
}

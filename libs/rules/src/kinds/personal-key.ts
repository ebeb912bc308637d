import { checkAs, quote, Refusal } from '#hacp';
import { PersonalKeyRecord } from '../keys.js';
import { voucherFault } from '../voucher.js';
import type { KindDefinition } from './definition.js';
import { keyKind, registrationRefusal } from './key.js';
import type { LogState } from './log-state.js';
import { ownIdRefusal, personalRotationRefusal } from './successor.js';

/** Those that are not compromised. Even with the longest ids, the compromise of them all fits in one append. */
export const MAX_VOUCHED_KEYS = 50;

/** The voucher's signature is checked before. Whether its key still stands depends on the log, so that is decided here. */
export const personalKeyKind: KindDefinition<PersonalKeyRecord> = {
  ...keyKind,
  parse: (value) => checkAs(PersonalKeyRecord, value, 'MALFORMED_RECORD'),
  limited: ({ verificationMethod, controller, voucher }) => ({
    ids: { verificationMethod },
    names: { controller },
    times: { 'voucher.createdAt': voucher?.createdAt },
  }),
  needs: (record) => ({ ...keyKind.needs(record), keysOf: [record.controller] }),
  /** A request that is sent again may carry a voucher that was signed again. */
  repeatOf({ verificationMethod: id, controller, publicKeyJwk }, log) {
    const key = log.keys.get(id);
    const isSame = key?.personal && key.controller === controller && key.publicKeyJwk.x === publicKeyJwk.x;
    return isSame ? log.keyIndexes.get(id) : undefined;
  },
  refusal: (record, log, request) =>
    ownIdRefusal(record, 'a personal key') ??
    personalRotationRefusal(record, log, request) ??
    registrationRefusal(record, log) ??
    holderRefusal(record, log),
};

function holderRefusal(record: PersonalKeyRecord, log: LogState): Refusal | undefined {
  const { controller, voucher } = record;
  const own = [...log.keys.values()].filter((key) => key.controller === controller);
  const voucherKey = voucher && log.keys.get(voucher.verificationMethod);
  const fault = voucherFault(record, { hadKey: own.length > 0, voucherKey }, log.now);
  const vouched = own.filter((key) => key.personal && key.vouchedBy !== undefined && !key.compromisedSince);
  if (fault || !voucher || vouched.length < MAX_VOUCHED_KEYS) return fault;
  return new Refusal(
    'TOO_MANY_KEYS',
    `${quote(controller)} has ${MAX_VOUCHED_KEYS} vouched keys that are not compromised: a further one needs an admin's recovery`,
  );
}

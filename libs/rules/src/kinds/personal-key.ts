import { checkAs, quote, Refusal } from '#hacp';
import { keyStateOf, PersonalKeyRecord } from '../keys.js';
import { voucherFault } from '../voucher.js';
import type { KindDefinition } from './definition.js';
import { keyKind, registrationRefusal } from './key.js';
import type { LogState } from './log-state.js';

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
  refusal: (record, log) =>
    idRefusal(record) ?? registrationRefusal(record, log) ?? holderRefusal(record, log),
  evolve(log, record, index) {
    log.keys.set(record.verificationMethod, keyStateOf(record));
    log.keyIndexes.set(record.verificationMethod, index);
  },
};

/** An id is taken for good, so a personal key may take only one in its holder's own name. */
function idRefusal({ verificationMethod: id, controller }: PersonalKeyRecord): Refusal | undefined {
  if (id.startsWith(controller) && /^#[^#]+$/.test(id.slice(controller.length))) return undefined;
  return new Refusal(
    'MALFORMED_KEY',
    `verificationMethod: a personal key's id is its controller, # and a name, such as ${quote(`${controller}#phone`)}`,
  );
}

function holderRefusal(record: PersonalKeyRecord, log: LogState): Refusal | undefined {
  const { controller, voucher } = record;
  const own = [...log.keys.values()].filter((key) => key.controller === controller);
  const voucherKey = voucher && log.keys.get(voucher.verificationMethod);
  const fault = voucherFault(record, { hadKey: own.length > 0, voucherKey }, log.now);
  const vouched = own.filter((key) => key.vouchedBy !== undefined && !key.compromisedSince);
  if (fault || !voucher || vouched.length < MAX_VOUCHED_KEYS) return fault;
  return new Refusal(
    'TOO_MANY_KEYS',
    `${quote(controller)} has ${MAX_VOUCHED_KEYS} vouched keys that are not compromised: a further one needs an admin's recovery`,
  );
}

import { checkAs, cut } from '#hacp';
import { unknownKey } from '../admission.js';
import { applyKeyChange, KeyChange } from '../keys.js';
import type { KindDefinition } from './definition.js';
import { earlierChange, registrationsOf } from './log-state.js';

export const keyChangeKind: KindDefinition<KeyChange> = {
  parse: (value) => checkAs(KeyChange, value, 'MALFORMED_RECORD'),
  limited: ({ effectiveAt }) => ({ times: { effectiveAt } }),
  needs: (record) => ({ keyHistories: [record.verificationMethod] }),
  repeatOf: (record, log) => earlierChange(record.verificationMethod, record, log),
  refusal: ({ verificationMethod: id }, log) => (log.keys.has(id) ? undefined : unknownKey(id)),
  /** A stolen key is stolen under every id that it is registered with. */
  implied(record, log) {
    const stolen = record.change === 'compromised' && log.keys.get(record.verificationMethod);
    return (stolen ? registrationsOf(stolen, log) : [])
      .filter((key) => key !== stolen && applyKeyChange(key, record) !== key)
      .map(({ verificationMethod }) => ({ ...record, verificationMethod, reason: cut(record.reason, 1000) }));
  },
  evolve(log, record, index) {
    const key = log.keys.get(record.verificationMethod);
    if (key) log.keys.set(key.verificationMethod, applyKeyChange(key, record));
    log.changes.add(record.verificationMethod, { index, record });
  },
  indexed: (record) => ({ key: { id: record.verificationMethod } }),
  // With `createdAt` equal to `effectiveAt` a cutoff is never a scheduled one, and so applies at once.
  cutoff: ({ change, verificationMethod, effectiveAt }) =>
    change === 'compromised'
      ? { cause: 'key-compromise', verificationMethod, effectiveAt, createdAt: effectiveAt }
      : undefined,
  id: (record) => record.verificationMethod,
};

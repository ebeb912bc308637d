import { checkAs, cut, quote, Refusal } from '#hacp';
import { unknownKey } from '../admission.js';
import { cascadeOf } from '../cascade.js';
import { applyKeyChange, KeyChange, type KeyState } from '../keys.js';
import type { KindDefinition, RequestOptions } from './definition.js';
import { earlierChange, type LogState } from './log-state.js';

export const keyChangeKind: KindDefinition<KeyChange> = {
  parse: (value) => checkAs(KeyChange, value, 'MALFORMED_RECORD'),
  limited: ({ effectiveAt }) => ({ times: { effectiveAt } }),
  needs: ({ verificationMethod: id, change }) => ({
    keys: [id],
    keyHistories: [id],
    cascades: change === 'compromised' ? [id] : [],
  }),
  repeatOf: (record, log) => earlierChange(record.verificationMethod, record, log),
  refusal({ verificationMethod: id }, log, { spare = [] } = {}) {
    const key = log.keys.get(id);
    return key ? spareRefusal(key, spare, log) : unknownKey(id);
  },
  // A repeat may compromise a key that was spared before, so a slip in a name must stop it too.
  refusesRepeats: true,
  /** A stolen key is stolen under every id that it is registered with, and its thief may have vouched for keys of their own. */
  implied(record, log, { spare = [] } = {}) {
    const stolen = record.change === 'compromised' && log.keys.get(record.verificationMethod);
    if (!stolen) return [];
    const { aliases, descendants, spared } = cascadeOf(
      stolen,
      [...log.keys.values()],
      spare === 'all' ? [] : spare,
    );
    const compromises = (keys: KeyState[], reason: string) =>
      keys
        .filter((key) => applyKeyChange(key, record) !== key)
        .map(({ verificationMethod }) => ({
          kind: 'key-change',
          record: { ...record, verificationMethod, reason },
        }));
    // The vouched keys come first, since only their number is bounded.
    return [
      ...compromises(spare === 'all' ? [] : descendants, 'A compromised key vouched for it.'),
      ...spared
        .filter((key) => !key.spared && !key.compromisedSince)
        .map(({ verificationMethod }) => ({
          kind: 'key-sparing',
          record: { verificationMethod, spared: true },
        })),
      ...compromises(aliases, cut(record.reason, 1000)),
    ];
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

function spareRefusal(stolen: KeyState, spare: RequestOptions['spare'], log: LogState): Refusal | undefined {
  if (spare === 'all' || !spare?.length) return undefined;
  const { descendants } = cascadeOf(stolen, [...log.keys.values()]);
  const ids = new Set(descendants.map(({ verificationMethod }) => verificationMethod));
  const stranger = spare.find((id) => !ids.has(id));
  if (stranger === undefined) return undefined;
  return new Refusal(
    'BAD_BODY',
    `spare: ${quote(stolen.verificationMethod)} did not vouch for ${quote(stranger)}, even through other keys. Nothing was changed`,
  );
}

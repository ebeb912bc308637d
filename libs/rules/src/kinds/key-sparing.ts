import { checkAs, Refusal } from '#hacp';
import { KeySparing } from '../keys.js';
import type { KindDefinition } from './definition.js';

/** Logged with a compromise, so that an auditor can tell a key that was spared from one that the ledger left out. */
export const keySparingKind: KindDefinition<KeySparing> = {
  parse: (value) => checkAs(KeySparing, value, 'MALFORMED_RECORD'),
  limited: () => ({}),
  needs: () => ({}),
  refusal: () => new Refusal('MALFORMED_RECORD', 'a key is spared only as a part of a compromise'),
  evolve(log, { verificationMethod: id }) {
    const key = log.keys.get(id);
    if (key) log.keys.set(id, { ...key, spared: true });
  },
  indexed: (record) => ({ key: { id: record.verificationMethod } }),
  id: (record) => record.verificationMethod,
};

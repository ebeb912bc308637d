import { checkAs, quote, Refusal } from '#hacp';
import { KeyRecord } from '../keys.js';
import type { KindDefinition } from './definition.js';
import { registrationsOf } from './log-state.js';

export const keyKind: KindDefinition<KeyRecord> = {
  parse: (value) => checkAs(KeyRecord, value, 'MALFORMED_RECORD'),
  limited: ({ verificationMethod, controller, audiences, attestsFor, activatedAt }) => ({
    ids: { verificationMethod },
    names: { controller, audiences, attestsFor },
    lists: { audiences, attestsFor },
    times: { activatedAt },
  }),
  needs: (record) => ({ keys: [record.verificationMethod], keyMaterial: [record.publicKeyJwk.x] }),
  refusal(record, log) {
    const id = record.verificationMethod;
    if (log.keys.has(id))
      return new Refusal(
        'KEY_CONFLICT',
        `${quote(id)} is registered with other details, and a key never changes: use a new id`,
      );
    const stolen = registrationsOf(record, log).find(({ compromisedSince }) => compromisedSince);
    return (
      stolen &&
      new Refusal(
        'KEY_COMPROMISED',
        `this key is compromised, under the id ${quote(stolen.verificationMethod)}`,
      )
    );
  },
  evolve: (log, record) => void log.keys.set(record.verificationMethod, record),
  indexed: ({ verificationMethod: id, controller, publicKeyJwk, audiences }) => ({
    key: { id, controller, material: publicKeyJwk.x, audiences },
  }),
  id: (record) => record.verificationMethod,
  party: (record) => record.controller,
};

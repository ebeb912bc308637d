import { digestOf, signerOf } from '#hacp';
import { entryOf } from './forge.js';

/**
 * The items of a forged log, followed by an erasure of some of them, which lose their bodies. It says that they were
 * under `decision`, whether or not they were. `change` may alter what it says of each.
 */
export function erasing(items, erased, decision, { violations = 0, change = {} } = {}) {
  const indexOf = (record) => 1 + items.findIndex((item) => item === record || item.record === record);
  const entries = erased.map((record) => ({
    ...{ index: indexOf(record), kind: record.type, id: digestOf(record.id), digest: digestOf(record) },
    ...(record.type === 'revocation' && { feedItem: digestOf('') }),
    ...change,
  }));
  const named = {
    ...{ index: indexOf(decision), id: digestOf(decision.id), violations, entries },
    owners: [digestOf(decision.principal.id)],
    parties: erased.map((record) => digestOf(signerOf(record))),
  };
  return [
    ...items.map((item) => (erased.includes(item) ? entryOf(item, { isErased: true }) : item)),
    { kind: 'erasure', record: { reason: 'asked for', decisions: [named] } },
  ];
}

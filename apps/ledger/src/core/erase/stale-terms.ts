import { erasedEntriesOf, type Erasure } from '#kinds';
import type { Field } from '../read-model/fields.js';
import type { LogView } from '../read-model/log-view.js';
import { keyOfDigest, keyText, lookupText } from '../read-model/lookup-key.js';
import type { StaleTerms } from '../read-model/sweep-search.js';
import type { RowUnder } from '../read-model/under-decisions.js';

const THROUGH_ENVELOPE: Field[] = ['agent', 'actionType', 'envelopeOwner', 'envelopeRef', 'envelopeAgent'];

/** An entry stays if it raced with the erasure, or is a Receipt that names an erased Mandate and answers another's envelope. */
export async function staleTermsOf(
  log: LogView,
  record: Erasure,
  pause: () => Promise<void>,
): Promise<StaleTerms[]> {
  const under = log.underDecisions(pause);
  const find = (field: Field, terms: string[]) =>
    under.withTerms(field, new Map(terms.map((term) => [term, 0])));
  const ofKind = <T extends { kind: string }>(all: T[], ...kinds: string[]) =>
    all.filter(({ kind }) => kinds.includes(kind));
  const erased = erasedEntriesOf(record);

  const naming = await find(
    'ref',
    ofKind(erased, 'decision', 'mandate').map(({ id }) => keyText(keyOfDigest(id))),
  );
  const followers = await find(
    'action',
    ofKind(naming, 'action-envelope').map(({ digest }) => keyText(digest)),
  );
  const answers = await find(
    'action',
    ofKind(erased, 'action-envelope').map(({ digest }) => lookupText(digest)),
  );
  const stale: [Field[], RowUnder[]][] = [
    [['owner'], naming],
    [['agent'], ofKind(naming, 'revocation')],
    [['envelopeOwner'], followers],
    [THROUGH_ENVELOPE, answers],
  ];
  return stale.flatMap(([fields, rows]) =>
    rows.length > 0 ? { fields, indexes: rows.map(({ idx }) => idx) } : [],
  );
}

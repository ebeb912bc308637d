import { Refusal } from '#hacp';
import { envelopeKind } from './action-envelope.js';
import { coopErasureKind } from './coop-erasure.js';
import { coopKind } from './coop.js';
import { decisionKind } from './decision.js';
import type { KindDefinition } from './definition.js';
import { erasureKind } from './erasure.js';
import { keyChangeKind } from './key-change.js';
import { keySparingKind } from './key-sparing.js';
import { keyKind } from './key.js';
import { ledgerKeyKind } from './ledger-key.js';
import { ledgerKind } from './ledger.js';
import { mandateKind } from './mandate.js';
import { outcomeKind } from './outcome.js';
import { partyRevocationKind } from './party-revocation.js';
import { personalKeyKind } from './personal-key.js';
import { receiptKind } from './receipt.js';
import { reservationKind } from './reservation.js';
import { reviewKind } from './review.js';
import { revocationKind } from './revocation.js';

/** Every kind of entry, by the name that its leaves carry. */
export const KINDS = {
  decision: decisionKind,
  mandate: mandateKind,
  'action-envelope': envelopeKind,
  receipt: receiptKind,
  revocation: revocationKind,
  ledger: ledgerKind,
  key: keyKind,
  'key-change': keyChangeKind,
  'party-revocation': partyRevocationKind,
  coop: coopKind,
  'coop-erasure': coopErasureKind,
  'personal-key': personalKeyKind,
  'key-sparing': keySparingKind,
  reservation: reservationKind,
  outcome: outcomeKind,
  review: reviewKind,
  erasure: erasureKind,
  'ledger-key': ledgerKeyKind,
};

export type KindName = keyof typeof KINDS;
export type RecordOf<K extends KindName> = ReturnType<(typeof KINDS)[K]['parse']>;

const notKnown = (): Refusal =>
  new Refusal('MALFORMED_RECORD', 'this release does not know that kind of entry');

/** Stands in for a later release's kind, which can be named and listed, and never admitted or understood. */
const unknownKind: KindDefinition<{ id: string }> = {
  parse() {
    throw notKnown();
  },
  limited: () => ({}),
  needs: () => ({}),
  refusal: notKnown,
  indexed: () => ({}),
  id: (record) => record.id,
};

/** The definition of an entry's kind. Hand its functions only that entry's record. */
export const definitionOf = ({ kind }: { kind: KindName }): KindDefinition<unknown> =>
  Object.hasOwn(KINDS, kind) ? KINDS[kind] : unknownKind;

import { checkAs, Refusal } from '#hacp';
import { RotationStep } from '../rotation.js';
import type { KindDefinition } from './definition.js';

/** A step of a rotation of the ledger's own key. It is never submitted: `rotate-key` checks it with `rotationRefusal`. */
export const ledgerKeyKind: KindDefinition<RotationStep> = {
  parse: (value) => checkAs(RotationStep, value, 'MALFORMED_RECORD'),
  limited: () => ({}),
  needs: () => ({}),
  refusal: () => new Refusal('TYPE_NOT_SUPPORTED', "only rotate-key changes the ledger's key"),
  indexed: () => ({}),
  id: ({ step, to }) => `${step}:${to}`,
  claimedTime: ({ asOf }) => asOf,
};

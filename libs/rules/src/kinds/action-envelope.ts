import type { ActionEnvelope } from '#hacp';
import type { KindDefinition } from './definition.js';
import { signedKind } from './signed.js';

export const envelopeKind: KindDefinition<ActionEnvelope> = {
  ...signedKind('action-envelope'),
  limited: ({ mandateRef, createdAt }) => ({ names: { mandateRef }, times: { createdAt } }),
  indexed: () => ({}),
  chainRef: (record) => record.mandateRef,
  claimedTime: (record) => record.createdAt,
};

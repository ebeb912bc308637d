import type { ActionEnvelope } from '#hacp';
import type { KindDefinition } from './definition.js';
import { signedKind } from './signed.js';

/** Names a nonce, which is unique only among those of one agent. */
export const nonceOf = ({ agent, nonce }: ActionEnvelope): string => JSON.stringify([agent, nonce]);

export const envelopeKind: KindDefinition<ActionEnvelope> = {
  ...signedKind('action-envelope'),
  limited: ({ mandateRef, createdAt }) => ({ names: { mandateRef }, times: { createdAt } }),
  indexed: (record) => ({ request: { type: record.action.type, nonce: nonceOf(record) } }),
  chainRef: (record) => record.mandateRef,
  claimedTime: (record) => record.createdAt,
};

import type { Receipt } from '#hacp';
import type { KindDefinition } from './definition.js';
import { signedKind } from './signed.js';

export const receiptKind: KindDefinition<Receipt> = {
  ...signedKind('receipt'),
  limited: ({ mandateRef, evaluatedAt }) => ({ names: { mandateRef }, times: { evaluatedAt } }),
  indexed: ({ actionDigest, verdict }) => ({ answer: { actionDigest, verdict } }),
  chainRef: (record) => record.mandateRef,
  claimedTime: (record) => record.evaluatedAt,
};

import { extensionKeyFault, type Refusal, type ExtensionRecord, type ExtensionType } from '#hacp';
import { unknownKey } from '../admission.js';
import type { KindDefinition } from './definition.js';
import type { LogState } from './log-state.js';
import { signedKind, signingKeyOf } from './signed.js';

export function extensionKeyRefusal(record: ExtensionRecord, log: LogState): Refusal | undefined {
  const key = log.keys.get(signingKeyOf(record));
  return key ? extensionKeyFault(record, key, log.now) : unknownKey(signingKeyOf(record));
}

/** What the extension records have in common. They name no chain themselves: they go wherever their envelope goes. */
export const extensionKind = <T extends ExtensionType>(type: T) =>
  ({
    ...signedKind(type),
    limited: ({ createdAt }: ExtensionRecord) => ({ times: { createdAt } }),
    refusal: extensionKeyRefusal,
    indexed: ({ actionDigest }: ExtensionRecord) => ({ about: { actionDigest } }),
    claimedTime: (record: ExtensionRecord) => record.createdAt,
  }) satisfies KindDefinition<Extract<ExtensionRecord, { type: T }>>;

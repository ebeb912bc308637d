import { z } from 'zod';
import { checkAs, Id, Time } from '#hacp';
import type { KindDefinition } from './definition.js';
import { earlierChange } from './log-state.js';

/** Ends, for good, every chain in which the party is principal, issuer or subject. */
export const PartyRevocation = z.strictObject({ party: Id, reason: z.string().min(1), effectiveAt: Time });
export type PartyRevocation = z.infer<typeof PartyRevocation>;

export const partyRevocationKind: KindDefinition<PartyRevocation> = {
  parse: (value) => checkAs(PartyRevocation, value, 'MALFORMED_RECORD'),
  limited: ({ party, effectiveAt }) => ({ names: { party }, times: { effectiveAt } }),
  needs: ({ party }) => ({ partyRevocations: [party] }),
  repeatOf: (record, log) => earlierChange(record.party, record, log),
  refusal: () => undefined,
  evolve: (log, record, index) => log.changes.add(record.party, { index, record }),
  indexed: () => ({}),
  // With `createdAt` equal to `effectiveAt` a cutoff is never a scheduled one, and so applies at once.
  cutoff: ({ party, effectiveAt }) => ({
    cause: 'party-revocation',
    party,
    effectiveAt,
    createdAt: effectiveAt,
  }),
  id: (record) => record.party,
  party: (record) => record.party,
};

import { z } from 'zod';
import { checkAs, Id, Refusal } from '#hacp';
import type { KindDefinition } from './definition.js';

/** The log that a successor was restored from, at the size that the backup had. */
export const Predecessor = z.looseObject({ verifierKey: Id, size: z.int().min(1), root: z.string() });
export type Predecessor = z.infer<typeof Predecessor>;

/** Entry 0 of every log. */
export const LedgerRecord = z.looseObject({
  origin: Id,
  verifierKey: Id,
  freshnessWindowSeconds: z.int().min(1),
  predecessor: Predecessor.optional(),
});
export type LedgerRecord = z.infer<typeof LedgerRecord>;

export const ledgerKind: KindDefinition<LedgerRecord> = {
  parse: (value) => checkAs(LedgerRecord, value, 'MALFORMED_RECORD'),
  limited: () => ({}),
  needs: () => ({}),
  refusal: () => new Refusal('TYPE_NOT_SUPPORTED', 'only entry 0 describes the ledger'),
  indexed: () => ({}),
  id: (record) => record.origin,
};

import { z } from 'zod';
import { checkAs, digestOf, Id, Refusal } from '#hacp';
import { LogEntry } from '#hcp';
import type { KindDefinition } from './definition.js';
import type { LogState } from './log-state.js';

/** A Co-Op entry, as its body holds it. Without the session's key only `session` is known, and as its digest. */
export const CoopRecord = z.strictObject({ session: Id, entry: LogEntry.optional() });
export type CoopRecord = z.infer<typeof CoopRecord>;

export const sessionErased = (): Refusal =>
  new Refusal('SESSION_ERASED', 'the session is erased, and takes no more entries');

const isErased = ({ session }: CoopRecord, log: LogState): boolean =>
  log.erasedSessions.has(digestOf(session));

export const coopKind: KindDefinition<CoopRecord> = {
  parse: (value) => checkAs(CoopRecord, value, 'MALFORMED_RECORD'),
  limited: ({ entry }) => ({ times: { timestamp: entry?.timestamp } }),
  needs: ({ session }) => ({ sessions: [digestOf(session)] }),
  refusal: (record, log) => (isErased(record, log) ? sessionErased() : undefined),
  // Otherwise the answer would confirm what an erased session once held.
  refusesRepeats: true,
  indexed: () => ({}),
  id: (record) => record.session,
};

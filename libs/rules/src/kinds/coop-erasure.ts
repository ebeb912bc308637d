import { z } from 'zod';
import { checkAs, Digest } from '#hacp';
import type { KindDefinition } from './definition.js';

/** `session` is the digest of the session's id, so that the id itself is erased with the rest. */
export const CoopErasure = z.strictObject({ session: Digest });
export type CoopErasure = z.infer<typeof CoopErasure>;

export const coopErasureKind: KindDefinition<CoopErasure> = {
  parse: (value) => checkAs(CoopErasure, value, 'MALFORMED_RECORD'),
  limited: () => ({}),
  needs: () => ({}),
  refusal: () => undefined,
  evolve: (log, { session }) => void log.erasedSessions.add(session),
  indexed: () => ({}),
  id: (record) => record.session,
};

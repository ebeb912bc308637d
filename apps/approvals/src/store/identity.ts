import { Refusal, type ErrorCode } from '#hacp';

/** Two identities must fit in one entry of a Postgres index. */
const IDENTITY_BYTES = 1024;

/** Refuses an agent's or a person's id that one of the stores could not hold, or could not tell from another. */
export function requireStorable(identity: string, what: string, code: ErrorCode): void {
  if (Buffer.byteLength(identity) > IDENTITY_BYTES || /[\p{Cc}\p{Cs}]/u.test(identity))
    throw new Refusal(code, `${what}: expected at most ${IDENTITY_BYTES} bytes, with no control character`);
}

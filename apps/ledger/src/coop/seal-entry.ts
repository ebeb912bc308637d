import { Session } from '#client';
import { canonicalJson, checkAs, digestOf, parseJson, Refusal } from '#hacp';
import { LogEntry, MAX_RESOLVES, messageOf } from '#hcp';
import { LIMITS } from '#rules';
import { checkOf } from '../log/event.js';
import { prepare, tooLarge, type Submission } from '../log/submission.js';
import type { SessionCipher } from './cipher.js';

/** The name under which a session is known outside its encrypted entries. */
export const sessionDigestOf = (session: string): string =>
  digestOf(checkAs(Session, session, 'BAD_SESSION'));

export function parseEntry(bytes: Uint8Array | undefined): LogEntry {
  if (!bytes) throw tooLarge(LIMITS.coopEntryBytes);
  const entry = checkAs(LogEntry, parseJson(bytes), 'MALFORMED_ENTRY');
  if (Buffer.byteLength(canonicalJson(entry)) > LIMITS.coopEntryBytes) throw tooLarge(LIMITS.coopEntryBytes);
  if (messageOf(entry).refIds.length > MAX_RESOLVES + 1)
    throw new Refusal('TOO_LARGE', `one entry resolves at most ${MAX_RESOLVES} interactions`);
  return entry;
}

export function sealEntry(
  session: string,
  entry: LogEntry,
  cipher: SessionCipher,
  submitter: string,
): Submission {
  const prepared = prepare({ session, entry }, submitter, Infinity);
  const ciphertext = cipher.encrypt(prepared.bodyJson, prepared.bodyDigest);
  const header = {
    session: sessionDigestOf(session),
    fingerprint: cipher.tag('entry', prepared.recordDigest),
    interactions: messageOf(entry).refIds.map((refId) => cipher.tag('interaction', refId)),
  };
  return {
    ...prepared,
    content: { kind: 'coop', record: { session, entry } },
    recordDigest: header.fingerprint,
    encrypted: { header: { ...header, check: checkOf(header, ciphertext) }, ciphertext },
  };
}

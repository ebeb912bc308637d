import { Session, tooLarge } from '#api';
import { canonicalJson, checkAs, digestOf, parseJson, Refusal } from '#hacp';
import { LogEntry, MAX_RESOLVES, messageOf } from '#hcp';
import { LIMITS } from '#rules';
import { checkOf, prepare, type Submission } from '../../core/index.js';
import type { SessionCipher } from './cipher.js';

const MAX_REPEATED_TEXT = 16 * 1024 * 1024;

/** The name under which a session is known outside its encrypted entries. */
export const sessionDigestOf = (session: string): string =>
  digestOf(checkAs(Session, session, 'BAD_SESSION'));

export function parseEntry(bytes: Uint8Array | undefined): LogEntry {
  if (!bytes) throw tooLarge(LIMITS.coopEntryBytes);
  const entry = checkAs(LogEntry, parseJson(bytes), 'MALFORMED_ENTRY');
  if (Buffer.byteLength(canonicalJson(entry)) > LIMITS.coopEntryBytes) throw tooLarge(LIMITS.coopEntryBytes);
  const message = messageOf(entry);
  if (message.refIds.length > MAX_RESOLVES + 1)
    throw new Refusal('TOO_LARGE', `one entry resolves at most ${MAX_RESOLVES} interactions`);
  // The text is repeated in each interaction that it resolves.
  if (
    message.role === 'text' &&
    typeof message.text === 'string' &&
    message.text.length * message.resolves.length > MAX_REPEATED_TEXT
  )
    throw new Refusal(
      'TOO_LARGE',
      `the text's length, times the interactions that it resolves, is over ${MAX_REPEATED_TEXT}`,
    );
  return entry;
}

export function encryptEntry(
  session: string,
  entry: LogEntry,
  cipher: SessionCipher,
  submitter: string,
): Submission {
  const prepared = prepare(canonicalJson({ session, entry }), submitter, Infinity);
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

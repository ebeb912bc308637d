import { concat, fromBase64, sha256, toBase64, toHex, utf8 } from '#bytes';
import { isStrongPublicKey, type Sign, type VerifySignature } from '#signature';
import { TlogError } from './error.js';

// C2SP signed-note v1.0.0.

export const NOTE_KEY_TYPE = 0x01;
const MAX_SIGNATURES = 100;

export interface VerifierKey {
  name: string;
  /** Eight hex digits. It selects a key and proves nothing. */
  id: string;
  publicKey: Uint8Array;
  /** `name+id+key`, the form that people pass around. */
  text: string;
}

export interface Note {
  text: string;
  signatures: { name: string; id: string; signature: Uint8Array; line: string }[];
}

export const isKeyName = (name: string): boolean => /^[^\s+\p{Cc}\p{Cs}]+$/u.test(name);

/**
 * Names a public key, in the form that signed notes use.
 *
 * @example
 * verifierKey('log.example', publicKey).text; // 'log.example+<key id>+<key>'
 */
export function verifierKey(name: string, publicKey: Uint8Array, type = NOTE_KEY_TYPE): VerifierKey {
  if (!isKeyName(name))
    throw new TlogError('VERIFIER_KEY_MALFORMED', 'a key name needs text with no space or +');
  const id = toHex(keyId(name, publicKey, type));
  return { name, id, publicKey, text: `${name}+${id}+${toBase64(concat(Uint8Array.of(type), publicKey))}` };
}

export function parseVerifierKey(text: string, type = NOTE_KEY_TYPE): VerifierKey {
  const [, name = '', id, encoded = ''] = /^([^+]+)\+([0-9a-f]{8})\+(.+)$/.exec(text.trim()) ?? [];
  const bytes = fromBase64(encoded);
  const noun = type === NOTE_KEY_TYPE ? 'verifier key' : 'witness key';
  if (bytes?.[0] !== type || !isStrongPublicKey(bytes.subarray(1))) {
    throw new TlogError(
      'VERIFIER_KEY_MALFORMED',
      text.trim() === ''
        ? `the ${noun} is empty`
        : `a ${noun} is name+id+key, with an Ed25519 key of type ${type}`,
    );
  }
  const key = verifierKey(name, bytes.subarray(1), type);
  if (key.id !== id)
    throw new TlogError('VERIFIER_KEY_MALFORMED', 'the key id does not match the name and key');
  return key;
}

export async function signNote(text: string, key: VerifierKey, sign: Sign): Promise<string> {
  const signature = concat(keyId(key.name, key.publicKey, NOTE_KEY_TYPE), await sign(utf8(text)));
  return `${text}\n— ${key.name} ${toBase64(signature)}\n`;
}

/** Splits a note. It checks no signature: use `openNote` to trust the text. */
export function parseNote(note: string): Note {
  const split = note.lastIndexOf('\n\n');
  if (split < 0 || !note.endsWith('\n')) throw malformed('it needs text, an empty line and signature lines');
  if (/[^\n\x20-\u{10ffff}]|\p{Cs}/u.test(note)) throw malformed('it holds a control character');
  const lines = note.slice(split + 2, -1).split('\n', MAX_SIGNATURES + 1);
  if (lines.length > MAX_SIGNATURES) throw malformed(`it has over ${MAX_SIGNATURES} signatures`);
  const signatures = lines.map((line) => {
    const [, name = '', encoded = ''] = /^— (\S+) (\S+)$/.exec(line) ?? [];
    const bytes = fromBase64(encoded);
    if (!isKeyName(name) || !bytes || bytes.length < 5) throw malformed('a signature line cannot be read');
    return { name, id: toHex(bytes.subarray(0, 4)), signature: bytes.subarray(4), line };
  });
  return { text: note.slice(0, split + 1), signatures };
}

/** Returns the text and the trusted key that signed it. The note is refused if any signature by a trusted key is bad. */
export async function openNote(
  note: string,
  trusted: readonly VerifierKey[],
  verify: VerifySignature,
): Promise<{ text: string; key: VerifierKey }> {
  const { text, signatures } = parseNote(note);
  let signer: VerifierKey | undefined;
  for (const { name, id, signature } of signatures) {
    const key = trusted.find((candidate) => candidate.name === name && candidate.id === id);
    if (!key) continue;
    if (!(await verify(key.publicKey, utf8(text), signature))) {
      throw new TlogError('NOTE_SIGNATURE_INVALID', `the signature of ${name}+${id} does not match the text`);
    }
    signer ??= key;
  }
  if (signer) return { text, key: signer };
  const signers = signatures.map(({ name, id }) => `${name}+${id}`).join(', ');
  throw new TlogError('NOTE_KEY_UNKNOWN', `it is signed by ${signers}, not by a key that you gave`);
}

const keyId = (name: string, publicKey: Uint8Array, type: number): Uint8Array =>
  sha256(concat(utf8(`${name}\n`), Uint8Array.of(type), publicKey)).subarray(0, 4);

const malformed = (why: string): TlogError => new TlogError('NOTE_MALFORMED', `not a signed note: ${why}`);

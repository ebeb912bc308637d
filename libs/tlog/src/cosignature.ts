import { toHex, utf8 } from '#bytes';
import type { VerifySignature } from '#signature';
import { parseNote, parseVerifierKey, type VerifierKey } from './note.js';

// C2SP tlog-cosignature, in its Ed25519 form.

const COSIGNATURE_KEY_TYPE = 0x04;

export const parseWitnessKey = (text: string): VerifierKey => parseVerifierKey(text, COSIGNATURE_KEY_TYPE);

/** The time at which a witness cosigned a checkpoint, if the note holds a valid cosignature by that witness. */
export async function cosignedAt(
  note: string,
  witness: VerifierKey,
  verify: VerifySignature,
): Promise<Date | undefined> {
  const { text, signatures } = parseNote(note);
  for (const { name, id, signature } of signatures) {
    if (name !== witness.name || id !== witness.id || signature.length !== 72) continue;
    const seconds = BigInt(`0x${toHex(signature.subarray(0, 8))}`);
    const time = new Date(Number(seconds) * 1000);
    const message = utf8(`cosignature/v1\ntime ${seconds}\n${text}`);
    if (!Number.isNaN(time.getTime()) && (await verify(witness.publicKey, message, signature.subarray(8))))
      return time;
  }
  return undefined;
}

import { toBase64 } from '#bytes';
import { whyUnreachable } from '#client';
import { verifySignature } from '#ed25519';
import { request } from '#fetch';
import { cosignedAt, parseNote, type Hash, type VerifierKey } from '#tlog';

const TIMEOUT_MS = 3000;
const MAX_ANSWER_BYTES = 64 * 1024;
const MEANINGS: Partial<Record<number, string>> = {
  403: ": it has not been given the key that signs this log's checkpoints",
  422: ': it has seen another history of this log',
};

export interface WitnessAddress {
  key: VerifierKey;
  url: string;
}

/**
 * The one call of C2SP tlog-witness. Gives the cosignature line, with its newline, or the size that the witness holds
 * if that is not `old`.
 */
export async function addCheckpoint(
  { key, url }: WitnessAddress,
  old: number,
  proof: readonly Hash[],
  note: string,
): Promise<{ line: string } | { held: number }> {
  const response = await request(new URL(`${url}/add-checkpoint`), {
    method: 'POST',
    body: `old ${old}\n${proof.map((hash) => `${toBase64(hash)}\n`).join('')}\n${note}`,
    redirect: 'error',
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch((error: unknown) => {
    throw new Error(whyUnreachable(new URL(url), error));
  });
  const text = await readShort(response);
  if (response.status === 409 && /^\d{1,15}\n?$/.test(text)) return { held: Number(text) };
  if (!response.ok) throw new Error(`it answered ${response.status}${MEANINGS[response.status] ?? ''}`);
  for (const { line } of parseNote(note + text).signatures)
    if (await cosignedAt(`${note}${line}\n`, key, verifySignature)) return { line: `${line}\n` };
  throw new Error('its answer holds no cosignature by the configured key');
}

async function readShort({ body }: Response): Promise<string> {
  let bytes = Buffer.alloc(0);
  for await (const chunk of body ?? [])
    if ((bytes = Buffer.concat([bytes, chunk])).length > MAX_ANSWER_BYTES) break;
  return bytes.toString();
}

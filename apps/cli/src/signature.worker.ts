import { verifySignature } from '#ed25519';
import { precheck, type PrecheckBatch, type PrecheckResults } from '#evidence';

/** For each signature, its key, its message and itself lie in `bytes`, and `ends` says where each of them ends. */
export interface PackedSignatures {
  bytes: Uint8Array;
  ends: number[];
}

export const precheckLines = (batch: PrecheckBatch): Promise<PrecheckResults> =>
  precheck(batch, verifySignature);

export async function checkSignatures({ bytes, ends }: PackedSignatures): Promise<boolean[]> {
  const part = (n: number) => bytes.subarray(ends[n - 1] ?? 0, ends[n]);
  const valid: boolean[] = [];
  for (let n = 0; n < ends.length; n += 3)
    valid.push(await verifySignature(part(n), part(n + 1), part(n + 2)));
  return valid;
}

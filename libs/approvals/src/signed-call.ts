import { z } from 'zod';
import { fromBase64Url, toBase64Url, utf8 } from '#bytes';
import { checkProof, createProof, digestOf, Id, parseJson, Proof, Refusal, type Signer } from '#hacp';
import type { VerifySignature } from '#signature';

// A person has no token. Each call carries their signature over that very call, in the Authorization header.

const SCHEME = 'HACP-Person';
const PURPOSE = 'hacp-ledger:inbox-call';

/** How far a call's time may be from the service's clock. */
export const CALL_SKEW_MS = 5 * 60_000;

export interface Call {
  method: string;
  /** From `/v1/` on, with the query, exactly as it is sent. */
  target: string;
  /** The body, if there is one. */
  json?: unknown;
}

const Credentials = z.strictObject({
  /** The origin that the client called. It is signed, so that one service cannot pass a call on to another. */
  origin: Id,
  proof: Proof,
});
export type Credentials = z.infer<typeof Credentials>;

const payloadOf = (origin: string, { method, target, json }: Call) => ({
  origin,
  method,
  target,
  bodyDigest: json === undefined ? null : digestOf(json),
});

/** The Authorization header for a call. */
export async function signCall(origin: string, call: Call, signer: Signer, at = new Date()): Promise<string> {
  const proof = await createProof(payloadOf(origin, call), PURPOSE, signer, at);
  return `${SCHEME} ${toBase64Url(utf8(JSON.stringify({ origin, proof })))}`;
}

export function credentialsOf(authorization = ''): Credentials {
  const [scheme, encoded = ''] = authorization.split(' ');
  try {
    return Credentials.parse(parseJson((scheme === SCHEME && fromBase64Url(encoded)) || ''));
  } catch {
    throw new Refusal('UNAUTHENTICATED', `sign the call with your key, as Authorization: ${SCHEME}`);
  }
}

/** Whether the credentials cover this call. Their origin, their time and the key's standing are the caller's to check. */
export const isCallSigned = (
  { origin, proof }: Credentials,
  call: Call,
  publicKey: Uint8Array,
  verify: VerifySignature,
): Promise<boolean> => checkProof(payloadOf(origin, call), proof, PURPOSE, publicKey, verify);

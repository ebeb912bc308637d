import { concat } from '#bytes';
import { HACP_VERSION, isObject } from '#hacp';
import { httpBinding } from './binding.js';
import type { ReceiverOptions } from './options.js';

export type FetchHandler = (request: Request) => Promise<Response>;

/** The answer at `/.well-known/hacp.json`. */
export function discoveryOf({ audience, key }: ReceiverOptions): Response {
  if (!isObject(key.publicKeyJwk)) throw new TypeError('Receiver: discovery needs key.publicKeyJwk');
  const { kty, crv, x } = key.publicKeyJwk;
  const method = {
    id: key.verificationMethod,
    controller: key.controller,
    algorithm: 'Ed25519',
    publicKeyJwk: { kty, crv, x },
  };
  const document = {
    hacpVersion: HACP_VERSION,
    issuer: key.controller,
    verifier: key.controller,
    audience,
    algorithms: ['Ed25519'],
    verificationMethods: [method],
  };
  return respond(200, document, { 'cache-control': 'public, max-age=300' });
}

export async function readEnvelope({ headers, body }: Request): Promise<Record<string, unknown>> {
  httpBinding.checkHeaders(headers.get('content-type'), headers.get('hacp-version'));
  let chunks: Uint8Array[] = [];
  let length = 0;
  for await (const chunk of body ?? []) {
    if ((length += chunk.length) > httpBinding.maxBodyBytes) throw httpBinding.tooLarge();
    // A body sent one byte at a time would otherwise hold far more memory than its size.
    if (chunks.push(chunk) > 1024) chunks = [concat(...chunks)];
  }
  return httpBinding.envelopeIn(concat(...chunks));
}

export const respond = (status: number, body: object, headers: Record<string, string> = {}): Response =>
  new Response(JSON.stringify(body), { status, headers: { ...httpBinding.headers, ...headers } });

import { z } from 'zod';
import { fromBase64, toBase64Url, toHex } from '#bytes';
import { publicKeyOf, Id, parseAs, Refusal } from '#hacp';
import { isStrongPublicKey } from '#signature';
import { KeyRecord, PersonalKeyRecord, PublicKeyJwk } from './keys.js';

/** RFC 8410 §4: what precedes the 32 bytes of an Ed25519 key in SubjectPublicKeyInfo. */
const SPKI_PREFIX = '302a300506032b6570032100';

export const KeyRegistration = z.strictObject({
  ...KeyRecord.shape,
  ...PersonalKeyRecord.pick({ personal: true, voucher: true, recovery: true }).partial().shape,
  publicKeyJwk: PublicKeyJwk.optional(),
  publicKeyPem: z.string().optional().describe('SPKI, in place of publicKeyJwk'),
});
export type KeyRegistration = z.infer<typeof KeyRegistration>;

const Discovery = z.object({
  verifier: Id,
  audience: Id,
  verificationMethods: z.array(
    z.object({
      id: Id,
      controller: Id,
      publicKeyJwk: z.unknown().optional(),
      publicKeyPem: z.unknown().optional(),
    }),
  ),
});

/** A registration with its key as a JWK. */
export type ParsedRegistration = KeyRecord & Partial<PersonalKeyRecord>;

/** Makes the record for a registration. Private and weak keys are refused. */
export function parseKeyRegistration(value: unknown): ParsedRegistration {
  refusePrivateKeys(value);
  const { publicKeyJwk, publicKeyPem, ...rest } = parseAs(KeyRegistration, value, 'MALFORMED_KEY');
  const jwk = publicKeyPem === undefined ? publicKeyJwk : jwkOfPem(publicKeyPem);
  if (!jwk || (publicKeyJwk && publicKeyJwk.x !== jwk.x)) {
    throw new Refusal('MALFORMED_KEY', 'give one key, as publicKeyJwk or as publicKeyPem');
  }
  const key = { ...rest, publicKeyJwk: jwk };
  if (!isStrongPublicKey(publicKeyOf(key))) {
    throw new Refusal(
      'WEAK_KEY',
      'the key is not a point of prime order, so its signatures would prove nothing',
    );
  }
  return key;
}

/**
 * The keys in a receiver's `hacp.json`. The file is unsigned and can name any controller, so the receiver's own
 * keys are set apart from those that it lists for others.
 */
export function keysOfDiscovery(document: unknown): { own: KeyRecord[]; others: KeyRecord[] } {
  refusePrivateKeys(document);
  const { verifier, audience, verificationMethods } = parseAs(Discovery, document, 'MALFORMED_KEY');
  const keys = verificationMethods.map(({ id, ...rest }) =>
    parseKeyRegistration({ verificationMethod: id, ...rest }),
  );
  return {
    own: keys.filter((key) => key.controller === verifier).map((key) => ({ ...key, audiences: [audience] })),
    others: keys.filter((key) => key.controller !== verifier),
  };
}

export const jwkOf = (publicKey: Uint8Array): KeyRecord['publicKeyJwk'] => ({
  kty: 'OKP',
  crv: 'Ed25519',
  x: toBase64Url(publicKey),
});

export function refusePrivateKeys(value: unknown): void {
  if (/"(d|privateKey\w*)":|PRIVATE KEY-----/.test(JSON.stringify(value) ?? '')) {
    throw new Refusal(
      'PRIVATE_KEY_REFUSED',
      'this holds a private key, and nothing was stored: give the public key only',
    );
  }
}

function jwkOfPem(pem: string): KeyRecord['publicKeyJwk'] {
  const [, body = ''] = /-----BEGIN PUBLIC KEY-----([^-]*)-----END PUBLIC KEY-----/.exec(pem) ?? [];
  const der = fromBase64(body.replace(/\s/g, ''));
  if (der?.length !== 44 || toHex(der.subarray(0, 12)) !== SPKI_PREFIX) {
    throw new Refusal('MALFORMED_KEY', 'the PEM text is not an Ed25519 PUBLIC KEY');
  }
  return jwkOf(der.subarray(12));
}

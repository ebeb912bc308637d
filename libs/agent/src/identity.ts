import { createPrivateKey, type KeyObject } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { digestOf, isObject, parseJson, Refusal, type Signer } from '#hacp';
import { KeyFileError, privateKeyIn } from '#key-file';
import { keyPair, type KeyPair } from '#key-pair';
import { jwkOf, type KeyRecord } from '#rules';

// The command reads its key files with this too, as `#identity`, without loading the rest of the kit.

/** A private key, its id, and whose it is. */
export interface Identity extends Signer {
  controller: string;
  publicKeyJwk: KeyRecord['publicKeyJwk'];
}

export interface KeyOptions {
  /** Whose key it is, if the file does not say. */
  controller?: string;
  /** The key's id, if the file does not name it. */
  keyId?: string;
  /** For an encrypted file. */
  passphrase?: string;
}

/**
 * Reads an Ed25519 private key from a file that `keygen`, openssl or ssh-keygen wrote, or from a JWK.
 *
 * @example
 * const key = await loadKey('buyer.key.json');
 */
export async function loadKey(file: string | URL, options: KeyOptions = {}): Promise<Identity> {
  const name = String(file);
  const bytes = await readFile(file).catch(({ code }: NodeJS.ErrnoException) => {
    throw new Refusal(
      'CANNOT_READ',
      `cannot read ${name}: ${code === 'ENOENT' ? 'there is no such file' : code}`,
    );
  });
  try {
    const identity = identityIn(bytes, options);
    if (!identity) throw malformed('it does not say whose key it is: give controller, and perhaps keyId');
    return identity;
  } catch (error) {
    if (!(error instanceof Refusal || error instanceof KeyFileError)) throw error;
    throw new Refusal(error.code, `${name}: ${error.message}`);
  }
}

/** The key in a file's content, or nothing if neither the file nor the caller says whose it is. */
export function identityIn(
  bytes: Buffer,
  { controller, keyId, passphrase }: KeyOptions,
): Identity | undefined {
  const json = jsonIn(bytes);
  const file = json === undefined ? {} : privateJwkHolderIn(json);
  const pair = keyPair(json === undefined ? privateKeyIn(bytes, passphrase) : privateKeyOfJwk(file));
  const owner = controller ?? file.controller;
  if (typeof owner !== 'string') return undefined;
  const id = keyId ?? file.verificationMethod ?? file.kid;
  return identityOf(owner, typeof id === 'string' ? id : defaultKeyId(owner, jwkOf(pair.publicKey)), pair);
}

export const identityOf = (
  controller: string,
  verificationMethod = `${controller}#hacp-1`,
  { publicKey, sign }: KeyPair = keyPair(),
): Identity => ({
  controller,
  verificationMethod,
  publicKeyJwk: jwkOf(publicKey),
  sign,
});

/** A key file's content, if it is JSON. */
export const jsonIn = (bytes: Buffer): unknown =>
  /^(\xef\xbb\xbf)?\s*(\{|\[\s*[{\]])/.test(bytes.toString('latin1')) ? parseJson(bytes) : undefined;

/** For a key whose file gives it no id: the controller and the key's RFC 7638 thumbprint. */
export const defaultKeyId = (controller: string, { kty, crv, x }: KeyRecord['publicKeyJwk']): string =>
  `${controller}#${digestOf({ crv, kty, x }).slice('sha256:'.length)}`;

/** The file itself or, of a JWK set, its one Ed25519 private key. */
function privateJwkHolderIn(json: unknown): Record<string, unknown> {
  if (!isObject(json)) throw malformed('it is a list, and not one key');
  if (!Array.isArray(json.keys)) return json;
  const [key, ...more] = json.keys
    .filter(isObject)
    .filter(({ crv, d }) => crv === 'Ed25519' && d !== undefined);
  if (!key || more.length > 0)
    throw malformed(
      `the JWK set holds ${key ? more.length + 1 : 'no'} Ed25519 private keys, and one is needed`,
    );
  return key;
}

function privateKeyOfJwk(file: Record<string, unknown>): KeyObject {
  const jwk = isObject(file.privateKeyJwk) ? file.privateKeyJwk : file;
  if (jwk.d === undefined) throw malformed('it holds no private key. From keygen, give the .key.json file');
  if (jwk.crv !== 'Ed25519')
    throw malformed(
      `its private key is ${JSON.stringify(jwk.crv ?? jwk.kty)}, and only Ed25519 is supported`,
    );
  try {
    return createPrivateKey({ key: jwk, format: 'jwk' });
  } catch {
    throw malformed('its private JWK is damaged');
  }
}

const malformed = (why: string): Refusal => new Refusal('MALFORMED_KEY', why);

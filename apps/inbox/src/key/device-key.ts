import { deviceKeyId } from '#approvals';
import { toBase64Url, utf8 } from '#bytes';
import type { Signer } from '#hacp';
import type { VouchedKey } from '#rules';
import { forgetDevice, saveDevice, storedDevice, type Device, type WrappedKey } from './device-store.js';
import { prfOf, randomBytes } from './passkey.js';

/** A key that is ready to sign. A wrapped key is unwrapped only here, in memory, and cannot be exported. */
export interface Unlocked {
  device: Device;
  signer: Signer;
}

type Passkey = Pick<WrappedKey, 'credentialId' | 'salt'> & { prf: BufferSource };

export const hasPasskey = ({ secret }: Device): boolean => 'wrapped' in secret;

/**
 * Makes a key and stores it, wrapped if the passkey gives a PRF. It signs with the copy that it reads back, since some
 * browsers accept a key that they cannot return, and a key that is enrolled and then lost needs an admin.
 */
export async function createKey(
  { person, label, invite }: { person: string; label: string; invite: string },
  credentialId?: ArrayBuffer,
): Promise<Unlocked> {
  const salt = randomBytes(32);
  const prf = credentialId && (await prfOf(credentialId, salt));
  const passkey = credentialId && prf && { credentialId, salt, prf };

  const { publicKey, privateKey } = await crypto.subtle.generateKey('Ed25519', !!passkey, ['sign', 'verify']);
  const x = toBase64Url(new Uint8Array(await crypto.subtle.exportKey('raw', publicKey)));
  const publicKeyJwk = { kty: 'OKP', crv: 'Ed25519', x } as const;
  const key = { verificationMethod: deviceKeyId(person, publicKeyJwk), controller: person, publicKeyJwk };
  const secret = passkey ? { wrapped: await wrap(privateKey, key, passkey) } : { privateKey };

  try {
    await saveDevice({ key, label, secret, invite, chosenAt: Date.now() });
    const device = await storedDevice(key.verificationMethod);
    if (!device) throw new Error('it was not there when read back');
    const unlocked = await unlock(device, prf);
    const probe = randomBytes(32);
    const signature = Uint8Array.from(await unlocked.signer.sign(probe));
    if (!(await crypto.subtle.verify('Ed25519', publicKey, signature, probe)))
      throw new Error('it came back as another key');
    // Firefox asks the person, and enrolment need not wait for their answer.
    void navigator.storage?.persist?.().catch(() => false);
    return unlocked;
  } catch (cause) {
    await forgetDevice({ key }).catch(() => undefined);
    const advice = 'The invite is not used up. Leave private browsing, or open the link in another browser';
    throw new Error(`This browser cannot keep a key (${(cause as Error).message}). ${advice}.`, { cause });
  }
}

/** Asks for the passkey, if the key has one and its PRF is not at hand. */
export async function unlock(device: Device, prf?: BufferSource): Promise<Unlocked> {
  const { key, secret } = device;
  const privateKey = 'wrapped' in secret ? await unwrap(secret.wrapped, key, prf) : secret.privateKey;
  const sign = async (message: Uint8Array) =>
    new Uint8Array(await crypto.subtle.sign('Ed25519', privateKey, Uint8Array.from(message)));
  return { device, signer: { verificationMethod: key.verificationMethod, sign } };
}

async function wrap(
  privateKey: CryptoKey,
  key: VouchedKey,
  { prf, ...passkey }: Passkey,
): Promise<WrappedKey> {
  const iv = randomBytes(12);
  const wrapping = await wrappingKey(prf, passkey.salt, key);
  const ciphertext = await crypto.subtle.wrapKey('pkcs8', privateKey, wrapping, { name: 'AES-GCM', iv });
  return { ...passkey, iv, ciphertext };
}

async function unwrap(wrapped: WrappedKey, key: VouchedKey, known?: BufferSource): Promise<CryptoKey> {
  const { credentialId, salt, iv, ciphertext } = wrapped;
  const prf = known ?? (await prfOf(credentialId, salt));
  if (!prf) throw new Error('The passkey answered without the secret that unlocks the key.');
  const wrapping = await wrappingKey(prf, salt, key);
  return crypto.subtle
    .unwrapKey('pkcs8', ciphertext, wrapping, { name: 'AES-GCM', iv }, 'Ed25519', false, ['sign'])
    .catch((cause: unknown) => {
      throw new Error('The passkey does not unlock the stored key.', { cause });
    });
}

async function wrappingKey(prf: BufferSource, salt: BufferSource, key: VouchedKey): Promise<CryptoKey> {
  const info = Uint8Array.from(utf8(`hacp-ledger:inbox-key:1 ${key.verificationMethod}`));
  return crypto.subtle.deriveKey(
    { name: 'HKDF', hash: 'SHA-256', salt, info },
    await crypto.subtle.importKey('raw', prf, 'HKDF', false, ['deriveKey']),
    { name: 'AES-GCM', length: 256 },
    false,
    ['wrapKey', 'unwrapKey'],
  );
}

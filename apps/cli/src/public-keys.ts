import { base58 } from '@scure/base';
import { isObject, Refusal } from '#hacp';
import { publicKeysIn } from '#key-file';
import {
  jwkOf,
  keysOfDiscovery,
  parseKeyRegistration,
  PublicKeyJwk,
  refusePrivateKeys,
  type KeyRecord,
} from '#rules';
import { about, readBytes } from './input.js';
import { defaultKeyId, jsonIn, qualified } from './key-file.js';
import { warn, wrongCall } from './output.js';

export interface KeyFlags {
  keyId?: string;
  controller?: string;
  audience?: string[];
  attestsFor?: string[];
  activatedAt?: string;
  all?: boolean;
  personal?: true;
  recovery?: true;
}

/** A registration, perhaps incomplete, as a file gives it. */
type Candidate = Record<string, unknown>;

/** Says what was left out of a file, and why. */
type Skip = (what: string) => void;

/** The Ed25519 public keys in a file. Any other key is named. A private one is refused here, so it never leaves the machine. */
export async function readPublicKeys(
  path: string,
  flags: KeyFlags,
  ifOwnerless = 'add --controller, and perhaps --key-id',
): Promise<KeyRecord[]> {
  const bytes = await readBytes(path);
  return about(path, () => {
    const skipped: string[] = [];
    const candidates = candidatesIn(bytes, flags, (what) => skipped.push(what));
    if (candidates.length === 0 && skipped.length > 0)
      throw new Refusal('MALFORMED_KEY', `it holds no key to take, only: ${skipped.join('; ')}`);
    if (candidates.length > 1 && flags.keyId !== undefined)
      throw wrongCall(`it holds ${candidates.length} keys, and --key-id can name only one`);
    for (const what of skipped) warn(`${path}: Skipped ${what}`);
    return candidates.map((candidate) => complete(candidate, flags, ifOwnerless));
  });
}

function candidatesIn(bytes: Buffer, { all }: KeyFlags, skip: Skip): Candidate[] {
  const json = jsonIn(bytes);
  if (json === undefined) {
    const { keys, others } = publicKeysIn(bytes);
    others.forEach(skip);
    return keys.map((key) => ({ publicKeyJwk: jwkOf(key) }));
  }
  refusePrivateKeys(json);
  const file = isObject(json) ? json : {};
  const ed25519 = (list: unknown) =>
    [list].flat().flatMap((item) => ed25519Only(isObject(item) ? item : {}, skip));

  if ('verificationMethods' in file) {
    const { own, others } = keysOfDiscovery({
      ...file,
      verificationMethods: ed25519(file.verificationMethods),
    });
    if (all) return [...own, ...others];
    for (const key of others)
      skip(`${key.verificationMethod}: it is not the receiver's own key (--all takes it too)`);
    return own;
  }
  // The output of keys add or keys list. A key's history is not part of a registration.
  if (Array.isArray(file.items))
    return ed25519(file.items).map(
      ({ index, vouchedBy, recovery, spared, retiredAt, compromisedSince, ...key }) => key,
    );
  if (Array.isArray(file.verificationMethod))
    return ed25519(file.verificationMethod).flatMap((method) => ofDid(file, method, skip));
  return ed25519(Array.isArray(file.keys) ? file.keys : json).map((key) =>
    'kty' in key ? { verificationMethod: key.kid, publicKeyJwk: key } : key,
  );
}

/** Leaves out a key that is plainly of another type. One that is only damaged is kept, to be refused with its cause. */
function ed25519Only(item: Candidate, skip: Skip): Candidate[] {
  const jwk = isObject(item.publicKeyJwk) ? item.publicKeyJwk : item;
  const [other] =
    typeof item.publicKeyPem === 'string' ? publicKeysIn(Buffer.from(item.publicKeyPem)).others : [];
  const type = 'kty' in jwk && (jwk.crv ?? jwk.kty);
  const why = other ?? (typeof type === 'string' && type !== 'Ed25519' && `(${type}): not an Ed25519 key`);
  if (!why && jwk.use !== 'enc') return [item];
  skip(
    `${JSON.stringify(item.kid ?? item.id ?? item.verificationMethod ?? 'a key')} ${why || '(use: enc): not a signing key'}`,
  );
  return [];
}

/** A DID document can list keys for anyone, so like a hacp.json it gives only its subject's own. */
function ofDid({ id: did }: Candidate, method: Candidate, skip: Skip): Candidate[] {
  const publicKeyJwk = method.publicKeyJwk ?? jwkOfBase58(method);
  if (typeof did === 'string' && method.controller === did && publicKeyJwk) {
    const verificationMethod = typeof method.id === 'string' ? qualified(method.id, did) : undefined;
    return [{ verificationMethod, controller: did, publicKeyJwk }];
  }
  skip(
    `${JSON.stringify(method.id)}: ${publicKeyJwk ? "its controller is not the document's subject" : 'not an Ed25519 key'}`,
  );
  return [];
}

function jwkOfBase58({
  type,
  publicKeyMultibase,
  publicKeyBase58,
}: Candidate): KeyRecord['publicKeyJwk'] | undefined {
  // With its multicodec prefix of two bytes, every Ed25519 key starts with z6Mk.
  const isMultikey = typeof publicKeyMultibase === 'string' && publicKeyMultibase.startsWith('z6Mk');
  const text = isMultikey
    ? publicKeyMultibase.slice(1)
    : type === 'Ed25519VerificationKey2018' && publicKeyBase58;
  if (typeof text !== 'string') return undefined;
  if (!/^[1-9A-HJ-NP-Za-km-z]{40,50}$/.test(text))
    throw new Refusal('MALFORMED_KEY', "a key's base58 text is damaged");
  return jwkOf(base58.decode(text).subarray(isMultikey ? 2 : 0));
}

function complete(given: Candidate, flags: KeyFlags, cure: string): KeyRecord {
  const {
    keyId,
    controller,
    audience: audiences,
    attestsFor,
    activatedAt,
    recovery,
    personal = recovery,
  } = flags;
  // A registration cannot be undone, so a wrong controller would take the owner's key id for ever.
  if (controller && typeof given.controller === 'string' && controller !== given.controller && !keyId)
    throw wrongCall(
      `it says that the key is ${given.controller}'s. To register it for ${controller}, give --key-id too`,
    );
  const set = Object.entries({
    verificationMethod: keyId,
    controller,
    audiences,
    attestsFor,
    activatedAt,
    personal,
    recovery,
  });
  const key = { ...given, ...Object.fromEntries(set.filter(([, value]) => value)) };
  if (typeof key.controller !== 'string') throw wrongCall(`it does not say whose key it is: ${cure}`);
  const { data: jwk } = PublicKeyJwk.safeParse(key.publicKeyJwk);
  key.verificationMethod ??= jwk && defaultKeyId(key.controller, jwk);
  return parseKeyRegistration(key);
}

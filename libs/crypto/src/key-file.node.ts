import { createPrivateKey, createPublicKey, X509Certificate, type KeyObject } from 'node:crypto';
import { createRequire } from 'node:module';

// Key files other than JSON: PEM, DER, and the formats of OpenSSH and PuTTY.

/** A file that gives no usable key. Its message is the cause, worded to follow the file's name. */
export class KeyFileError extends Error {
  override readonly name = 'KeyFileError';

  constructor(
    readonly code: 'MALFORMED_KEY' | 'PRIVATE_KEY_REFUSED' | 'PASSPHRASE_NEEDED',
    message: string,
  ) {
    super(message);
  }
}

/** One key or certificate in a file. */
interface Item {
  /** What the file calls it. */
  label: string;
  isPrivate: boolean;
  /** Why the file itself shows that this is no live key of its owner's. */
  notOwn?: string;
  read(passphrase?: string): KeyObject;
}

const PEM_BLOCK = /-----BEGIN ([A-Z0-9 ]+)-----(?:(?!-----BEGIN )[^])*?-----END \1-----/g;
const SSH2_BLOCK = /---- BEGIN SSH2 PUBLIC KEY ----[^]*?---- END SSH2 PUBLIC KEY ----/g;
const SSH_KEY = /(?<![\w@.-])((?:sk-)?(?:ssh|ecdsa)-[\w@.-]+) (AAAA[\w+/=]+)/;
const SEQUENCE = 0x30;

/** Loaded only for a file in an SSH format. */
const sshpk = () => createRequire(import.meta.url)('sshpk') as typeof import('sshpk');

/** The one Ed25519 private key in a file, whatever text and certificates stand around it. */
export function privateKeyIn(content: Uint8Array | string, passphrase?: string): KeyObject {
  const [key, ...more] = privateKeysIn(content, passphrase);
  if (more.length === 0) return key;
  throw malformed(`it holds ${more.length + 1} Ed25519 private keys: keep each in a file of its own`);
}

/** Every Ed25519 private key in a file. There is at least one. */
export function privateKeysIn(
  content: Uint8Array | string,
  passphrase?: string,
): [KeyObject, ...KeyObject[]] {
  const items = itemsIn(Buffer.from(content));
  const keys = items.filter(({ isPrivate }) => isPrivate).map((item) => readPrivate(item, passphrase));
  const [key, ...more] = keys.filter(isEd25519);
  if (key) return [key, ...more];
  if (keys[0]) throw malformed(`its private key is ${typeOf(keys[0])}, and only Ed25519 is supported`);
  throw malformed(`it holds no private key, only: ${items.map(({ label }) => label).join(', ')}`);
}

/** The Ed25519 public keys of a file's owner, as 32 bytes each, and whatever else it holds, each with why it is left out. */
export function publicKeysIn(content: Uint8Array): { keys: Uint8Array[]; others: string[] } {
  const items = itemsIn(Buffer.from(content));
  if (items.some(({ isPrivate }) => isPrivate)) {
    const cure = 'give the public key only, from openssl pkey -pubout or ssh-keygen -y';
    throw new KeyFileError(
      'PRIVATE_KEY_REFUSED',
      `this holds a private key, and nothing was stored: ${cure}`,
    );
  }
  const keys = new Map<string, Uint8Array>();
  const others: string[] = [];
  for (const item of items) {
    const key = attempt(() => item.read());
    if (item.notOwn) {
      others.push(`${item.label}: ${item.notOwn}`);
    } else if (key && isEd25519(key)) {
      const bytes = key.export({ type: 'spki', format: 'der' }).subarray(-32);
      keys.set(bytes.toString('hex'), bytes);
    } else {
      others.push(
        `${item.label} (${key ? typeOf(key) : 'damaged, or not a plain public key'}): not an Ed25519 key`,
      );
    }
  }
  return { keys: [...keys.values()], others };
}

function itemsIn(bytes: Buffer): Item[] {
  const text = bytes.toString('latin1').replace(/\r+\n?/g, '\n');
  const items = [
    ...pemItems(text),
    ...[...text.matchAll(SSH2_BLOCK)].map(([block]) => ssh2Item(block)),
    ...text.split('\n').flatMap(sshLineItem),
    ...(text.startsWith('PuTTY-User-Key-File-') ? [sshPrivateItem('a PuTTY key', text)] : []),
  ];
  if (items.length > 0) return items;
  if (bytes[0] === SEQUENCE && bytes.some((byte) => byte < 9)) return [derItem(bytes)];
  if (/^(\xff\xfe|\xfe\xff)/.test(text)) throw malformed('the text is UTF-16: save it as UTF-8');
  if (text.includes('-----BEGIN ')) throw malformed('its PEM block is cut off');
  throw malformed(text.trim() === '' ? 'it is empty' : 'it holds no key in JSON, PEM, DER or an SSH format');
}

/** In a chain of certificates, only the one at its end holds the owner's key. The others hold their issuers'. */
function pemItems(text: string): Item[] {
  const blocks = [...text.matchAll(PEM_BLOCK)].map(([whole, label = '']) => {
    const block = whole
      .split('\n')
      .map((line) => line.trim())
      .join('\n');
    return { item: pemItem(block, label), certificate: attempt(() => new X509Certificate(block)) };
  });
  const certificates = blocks.flatMap(({ certificate }) => certificate ?? []);
  const issuers = new Set(certificates.flatMap(({ issuer, subject }) => (issuer === subject ? [] : issuer)));
  // A lone self-signed certificate is its owner's, although openssl marks it as a CA's.
  const isOfCa = ({ ca, subject }: X509Certificate) =>
    certificates.length > 1 && (ca || issuers.has(subject));
  return blocks.map(({ item, certificate }) =>
    certificate && isOfCa(certificate) ? { ...item, notOwn: "it is a CA's" } : item,
  );
}

/** A line of a .pub, authorized_keys, known_hosts or allowed_signers file. */
function sshLineItem(line: string): Item[] {
  const match = SSH_KEY.exec(line);
  if (!match) return [];
  const [, type = '', blob] = match;
  const [marker] = /#|@revoked|cert-authority/i.exec(line.slice(0, match.index)) ?? [];
  return [{ ...sshPublicItem(type, `${type} ${blob}`), notOwn: marker && `its line is marked ${marker}` }];
}

function pemItem(block: string, label: string): Item {
  if (label.startsWith('PGP')) throw malformed('OpenPGP keys are not supported');
  if (label === 'OPENSSH PRIVATE KEY') return sshPrivateItem(label, block);
  const isPrivate = label.endsWith('PRIVATE KEY');
  const isEncrypted = /ENCRYPTED/.test(block.slice(0, 100));
  return {
    label,
    isPrivate,
    read: (passphrase) =>
      isPrivate
        ? decrypting(isEncrypted, passphrase, () => createPrivateKey({ key: block, passphrase }))
        : createPublicKey(block),
  };
}

function derItem(key: Buffer): Item {
  const open =
    attempt(() => createPublicKey({ key, format: 'der', type: 'spki' })) ??
    attempt(() => new X509Certificate(key).publicKey);
  if (open) return { label: 'a DER public key or certificate', isPrivate: false, read: () => open };
  const read = (passphrase?: string) => createPrivateKey({ key, format: 'der', type: 'pkcs8', passphrase });
  try {
    read();
    return { label: 'a DER private key', isPrivate: true, read };
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ERR_MISSING_PASSPHRASE')
      throw malformed(
        'it is binary, and no DER key or certificate. If it is PKCS #12, convert it with openssl pkcs12 -nodes',
      );
    return {
      label: 'a DER private key',
      isPrivate: true,
      read: (passphrase) => decrypting(true, passphrase, () => read(passphrase)),
    };
  }
}

const sshPublicItem = (label: string, line: string): Item => ({
  label,
  isPrivate: false,
  read() {
    const key = sshpk().parseKey(line, 'ssh');
    return key.type === 'ed25519'
      ? createPublicKey({ key: jwkOf(key), format: 'jwk' })
      : createPublicKey(key.toString('pkcs8'));
  },
});

/** RFC 4716, which sshpk does not read: header lines have a colon, and the rest is the base64 of a one-line key. */
function ssh2Item(block: string): Item {
  const blob = block
    .replaceAll('\\\n', '')
    .split('\n')
    .filter((line) => !/:|^----/.test(line))
    .join('');
  const bytes = Buffer.from(blob, 'base64');
  const type = bytes.toString('latin1', 4, 4 + (bytes[3] ?? 0));
  return sshPublicItem(type, `${type} ${blob}`);
}

const sshPrivateItem = (label: string, text: string): Item => ({
  label,
  isPrivate: true,
  read(passphrase) {
    const parse = (options = {}) => sshpk().parsePrivateKey(text, 'auto', options);
    let key;
    try {
      key = parse();
    } catch (error) {
      if ((error as Error).name !== 'KeyEncryptedError') throw error;
      key = decrypting(true, passphrase, () => parse({ passphrase }));
    }
    if (key.type !== 'ed25519') return createPrivateKey(key.toString('pkcs8'));
    return createPrivateKey({ key: { ...jwkOf(key), d: partOf(key, 'k') }, format: 'jwk' });
  },
});

type SshKey = { parts: { name: string; data: Buffer }[] };
const partOf = ({ parts }: SshKey, name: string) =>
  parts.find((part) => part.name === name)?.data.toString('base64url');
const jwkOf = (key: SshKey) => ({ kty: 'OKP', crv: 'Ed25519', x: partOf(key, 'A') });

function decrypting<T>(isEncrypted: boolean, passphrase: string | undefined, read: () => T): T {
  if (!isEncrypted) return read();
  const key = passphrase ? attempt(read) : undefined;
  if (key !== undefined) return key;
  throw new KeyFileError(
    'PASSPHRASE_NEEDED',
    `its key is encrypted, and ${passphrase ? 'the passphrase is wrong' : 'no passphrase was given'}`,
  );
}

function readPrivate(item: Item, passphrase?: string): KeyObject {
  try {
    return item.read(passphrase);
  } catch (error) {
    throw error instanceof KeyFileError
      ? error
      : malformed(`its ${item.label} is damaged, or of a kind that cannot be read, such as a hardware key's`);
  }
}

function attempt<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

const isEd25519 = (key: KeyObject): boolean => key.asymmetricKeyType === 'ed25519';
const typeOf = (key: KeyObject): string => (key.asymmetricKeyType ?? 'unknown').toUpperCase();
const malformed = (why: string): KeyFileError => new KeyFileError('MALFORMED_KEY', why);

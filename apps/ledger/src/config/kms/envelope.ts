import { Unavailable } from '#api';
import { decrypt, encrypt } from '../aes-gcm.js';
import { badSetting, type Config } from '../config.js';
import { Transit } from './transit.js';

/** What a block holds. It opens only as that, so that a key can never be printed as a token. */
export type Purpose = 'signing key' | 'admin token' | 'data key';

const LABEL = 'HACP LEDGER WRAPPED SECRET';
const [BEGIN, END] = [`-----BEGIN ${LABEL}-----`, `-----END ${LABEL}-----`];
/** The Transit key's name, a one-time key as Vault encrypted it, and the secret encrypted under that one. */
const BLOCK = new RegExp(`${BEGIN}\\s+(\\S+)\\s+(\\S+)\\s+(\\S+)\\s+${END}\\n?`, 'g');

export const isWrapped = (content: Buffer | string): boolean => content.includes(LABEL);

/** Which Transit key a block needs, such as `transit/ledger v2`. It asks nobody. */
export function wrappingKeyOf(content: Buffer | string): string | undefined {
  const [, name, ciphertext = ''] = [...content.toString().matchAll(BLOCK)][0] ?? [];
  return name && `${name} ${ciphertext.split(':')[1] ?? ''}`;
}

/** A secret as it goes to disk: a wrapped block of text under `LEDGER_KMS`, and otherwise as it is. */
export async function wrap(config: Config, purpose: Purpose, secret: Buffer): Promise<Buffer> {
  if (!config.kms) return secret;
  const transit = new Transit(config.kms, config);
  const { key, ciphertext } = await transit.newDataKey();
  // A token that may wrap but not unwrap would otherwise replace the only copy with one that the ledger cannot read.
  await transit.decrypt(ciphertext);
  const body = encrypt(key, secret, purpose).toString('base64');
  return Buffer.from([BEGIN, transit.keyName, ciphertext, body, END, ''].join('\n'));
}

/** Replaces each wrapped block with its secret, and leaves the rest as it is. `where` names the content in errors. */
export async function unwrap(
  config: Config,
  purpose: Purpose,
  content: Buffer,
  where: string,
): Promise<Buffer> {
  if (!isWrapped(content)) return content;
  if (!config.kms) throw needsKms(where, content);
  const text = content.toString('latin1');
  if (isWrapped(text.replace(BLOCK, ''))) throw damaged(where);
  const transit = new Transit(config.kms, config);
  const secrets: Buffer[] = [];
  for (const [block, name, ciphertext = '', body = ''] of text.matchAll(BLOCK)) {
    const key = await transit.decrypt(ciphertext).catch((error: unknown) => {
      if (!(error instanceof Unavailable)) throw error;
      const under = `${wrappingKeyOf(block)}${name === transit.keyName ? '' : `, not ${transit.keyName}`}`;
      throw new Unavailable(error.code, `cannot unwrap ${where} (wrapped under ${under}): ${error.message}`);
    });
    const secret = decrypt(key, Buffer.from(body, 'base64'), purpose);
    if (!secret) throw damaged(where, `, or holds no ${purpose}`);
    secrets.push(secret);
  }
  return Buffer.from(
    text.replace(BLOCK, () => secrets.shift()?.toString('latin1') ?? ''),
    'latin1',
  );
}

export const needsKms = (where: string, content: Buffer | string): Error =>
  badSetting('kms', `not set, and ${where} is wrapped under ${wrappingKeyOf(content) ?? 'a Transit key'}`);

export const damaged = (where: string, or = ''): Unavailable =>
  new Unavailable('SECRET_DAMAGED', `${where} cannot be unwrapped: it is damaged${or}`);

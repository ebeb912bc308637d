import { Refusal } from '#hacp';
import { keyPair, type KeyPair } from '#key-pair';
import { parseNote, verifierKey, type VerifierKey } from '#tlog';
import { badSetting, type Config } from '../config/config.js';
import { hasSigningKeyFiles, loadSigningKeys, signingKeySetting } from '../config/signing-keys.js';
import { hasKey, type KeyChain } from '../core/sign/key-chain.js';
import type { HeldCheckpoint } from './known-outside.js';

// A backup may be older than a rotation. Its key may then be a stolen one, which a restore must not bring back.

/** The settings under which to load keys: the operator's own come before the backup's. Nothing if there are no keys. */
export function keySourceOf(config: Config, folder: string): Config | undefined {
  const isSupplied = (config.signingKeyFile ?? config.signingKeyCommand) !== undefined;
  return isSupplied ? config : [config, { ...config, dataDir: folder }].find(hasSigningKeyFiles);
}

/** The keys to check a checkpoint with. It refuses one that shows a key which neither the backup nor the operator has. */
export function keysToCheck(
  { holder, note }: HeldCheckpoint,
  chain: KeyChain,
  held: readonly KeyPair[],
): VerifierKey[] {
  const { origin } = chain.record;
  const known = [...chain.signing, ...chain.ended, ...held.map((key) => verifierKey(origin, key.publicKey))];
  const unknown = signersOf(note).find(
    ({ name, id }) => name === origin && !known.some((key) => key.name === name && key.id === id),
  );
  if (!unknown) return known.filter(({ name }) => name === origin);
  throw new Refusal(
    'CHECKPOINT_REFUSED',
    `${holder} is signed by ${origin}+${unknown.id}, a key that the backup does not know. ` +
      "If the ledger's key was rotated after the backup, give its new private key in LEDGER_SIGNING_KEY_FILE",
  );
}

function signersOf(note: string): { name: string; id: string }[] {
  try {
    return parseNote(note).signatures;
  } catch {
    // Checking the note names its fault.
    return [];
  }
}

/** The key to begin a successor log with: the newest that there is, or a new one if there is none. */
export async function successorKey(chain: KeyChain, source: Config | undefined): Promise<KeyPair> {
  if (!source) return keyPair();
  const held = await loadSigningKeys(source);
  const newer = held.filter((key) => !hasKey([...chain.ended, chain.key], key));
  const [key, ...more] =
    newer.length > 0 || chain.next ? newer : held.filter((each) => hasKey([chain.key], each));
  if (key && more.length === 0) return key;
  throw badSetting(
    signingKeySetting(source),
    key
      ? `a log begins with one key, and there are ${more.length + 1} that could be meant`
      : 'the old log has handed over from this key, so its successor needs another',
  );
}

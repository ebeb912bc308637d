import type { LedgerSigner } from '#evidence';
import type { KeyPair } from '#key-pair';
import type { LedgerRecord } from '#rules';
import { badSetting, type Config } from '../../config/config.js';
import { signingKeySetting } from '../../config/signing-keys.js';
import type { KeyChain } from './key-chain.js';
import { lacking, namesOf, signerFrom } from './keyring.js';

/** Refuses settings other than those that the log began with. */
export function checkFixedSettings({ origin, freshnessWindowSeconds }: LedgerRecord, config: Config): void {
  const fixed = (what: string | number) => `this log began with ${what}, which cannot change`;
  if ((config.origin ?? origin) !== origin) throw badSetting('origin', fixed(origin));
  if ((config.freshnessSeconds ?? freshnessWindowSeconds) !== freshnessWindowSeconds)
    throw badSetting('freshnessSeconds', fixed(freshnessWindowSeconds));
}

/** The log's signer, from the keys that the settings gave. It refuses them if one that must sign is not there. */
export function ledgerSignerOf(chain: KeyChain, config: Config, held: readonly KeyPair[]): LedgerSigner {
  const signer = signerFrom(held, chain);
  if (signer) return signer;
  const missing = namesOf(lacking(held, chain.signing));
  const why = chain.next
    ? `until rotate-key --finish this log needs both its old and its new key, and the private key of ${missing} is missing`
    : chain.rotations.length > 0
      ? `this log's key has been changed to ${missing}, whose private key is missing`
      : `this log began with the key ${missing}, which only rotate-key can change`;
  throw badSetting(signingKeySetting(config), why);
}

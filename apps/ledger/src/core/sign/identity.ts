import type { LedgerSigner } from '#evidence';
import type { KeyPair } from '#key-pair';
import type { LedgerRecord } from '#rules';
import { verifierKey } from '#tlog';
import { badSetting, type Config } from '../../config/config.js';

/** The ledger's key, for the log that `record` begins. It refuses a key or settings other than those that the log began with. */
export function ledgerSignerOf(
  record: LedgerRecord,
  config: Config,
  { publicKey, sign }: KeyPair,
): LedgerSigner {
  const key = verifierKey(record.origin, publicKey);
  const fixed = (what: string | number) => `this log began with ${what}, which cannot change`;
  if ((config.origin ?? record.origin) !== record.origin) throw badSetting('origin', fixed(record.origin));
  if (key.text !== record.verifierKey)
    throw badSetting('signingKeyFile', fixed(`the key ${record.verifierKey}`));
  if ((config.freshnessSeconds ?? record.freshnessWindowSeconds) !== record.freshnessWindowSeconds) {
    throw badSetting('freshnessSeconds', fixed(record.freshnessWindowSeconds));
  }
  return { key, sign };
}

import { collect } from './option-rules.js';
import { wrongCall } from './output.js';

/** For commands that check the ledger, and so never take its key from it. */
export const VERIFIER_KEYS_OPTION = [
  '--key <verifier-key>',
  "the ledger's verifier key, from its operator (repeatable; or LEDGER_VERIFIER_KEY)",
  collect,
] as const;

export function verifierKeysOf({ key }: { key?: string[] }): string | string[] {
  const keys = key ?? process.env.LEDGER_VERIFIER_KEY;
  if (!keys) throw wrongCall("give the ledger's verifier key, with --key");
  return keys;
}

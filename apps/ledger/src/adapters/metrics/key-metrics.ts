import type { Collectors } from '#service';
import type { Diagnostics, Ledger } from '../../core/index.js';

/** A rotation that is left open keeps the old key alive, and a replica that lacks a key signs nothing. */
export function collectKeys(collectors: Collectors, ledger: Ledger, diagnostics: Diagnostics): void {
  collectors.gauge('key_rotation_open', "1 between a handover of the ledger's key and its end", () =>
    ledger.keys.next ? 1 : 0,
  );
  collectors.gauge('key_rotation_age_seconds', 'Time since the handover that is open, or 0', () => {
    const last = ledger.keys.rotations.at(-1);
    return last?.step === 'handover' ? Math.max(0, ledger.now() - Date.parse(last.asOf)) / 1000 : 0;
  });
  collectors.gauge(
    'signing_keys_missing',
    'Private keys that this replica needs and cannot load',
    () => diagnostics.missingKeys,
  );
}

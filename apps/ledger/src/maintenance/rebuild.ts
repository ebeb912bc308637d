import { Stores } from '#storage';
import type { Checkpoint } from '#tlog';
import type { Config } from '../config/config.js';
import { loadSigningKeys } from '../config/signing-keys.js';
import { openCore, type OpenOptions } from '../core/open.js';
import { requireLog, using } from './stores.js';

/** Throws the read models away and makes them again from the event store. */
export async function rebuild(config: Config, options: OpenOptions = {}): Promise<Checkpoint> {
  await requireLog(config);
  // Nothing is discarded unless the key can be had, which may depend on Vault.
  await loadSigningKeys(config);
  return using(Stores.open(config, { discardReadModels: true }), (stores) =>
    catchUp(stores, config, options),
  );
}

/** Brings every projection up to the event store's head, and gives the checkpoint there. */
export async function catchUp(stores: Stores, config: Config, options: OpenOptions): Promise<Checkpoint> {
  const core = await openCore(stores, config, options);
  try {
    return (await core.ledger.readSigned(0)).checkpoint;
  } finally {
    await core.stop();
  }
}

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Stores } from '#storage';
import type { Checkpoint } from '#tlog';
import { badSetting, type Config } from './config/config.js';
import { openLog, type OpenOptions } from './log/open-log.js';

/** Throws the read models away and makes them again from the event store. */
export async function rebuild(config: Config, options: OpenOptions = {}): Promise<Checkpoint> {
  if (!existsSync(join(config.dataDir, 'events.db')))
    throw badSetting('dataDir', `${config.dataDir} holds no ledger`);
  const stores = await Stores.open(config, { discardReadModels: true });
  try {
    return (await (await openLog(stores, config, options)).latest()).checkpoint;
  } finally {
    await stores.close();
  }
}

import { existsSync } from 'node:fs';
import { openEventStore, sqliteFile, Stores } from '#storage';
import type { Checkpoint } from '#tlog';
import { badSetting, type Config } from './config/config.js';
import { openLog, type OpenOptions } from './log/open-log.js';

/** Throws the read models away and makes them again from the event store. */
export async function rebuild(config: Config, options: OpenOptions = {}): Promise<Checkpoint> {
  await requireLog(config);
  const stores = await Stores.open(config, { discardReadModels: true });
  try {
    return (await (await openLog(stores, config, options)).latest()).checkpoint;
  } finally {
    await stores.close();
  }
}

/** For commands that work on an existing log, and must not begin a new one after a slip in a setting. */
export async function requireLog(config: Config): Promise<void> {
  if (config.eventStoreUrl ?? existsSync(sqliteFile(config, 'event store'))) {
    const events = await openEventStore(config);
    if ((await events.head().finally(() => events.close())).size > 0) return;
  }
  throw config.eventStoreUrl
    ? badSetting('eventStoreUrl', 'it holds no ledger')
    : badSetting('dataDir', `${config.dataDir} holds no ledger`);
}

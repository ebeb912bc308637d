import { existsSync } from 'node:fs';
import { openEventStore, sqliteFile, type StoreLocations } from '#storage';
import { badSetting } from '../config/config.js';

/** Closes a store once the work on it is over, however that ends. */
export async function using<S extends { close(): Promise<void> }, T>(
  opening: Promise<S>,
  work: (store: S) => Promise<T>,
): Promise<T> {
  const store = await opening;
  try {
    return await work(store);
  } finally {
    await store.close();
  }
}

/** It makes no file where there is none. */
export async function holdsLog(at: StoreLocations): Promise<boolean> {
  if (!(at.eventStoreUrl ?? existsSync(sqliteFile(at, 'event store')))) return false;
  return (await using(openEventStore(at), (events) => events.head())).size > 0;
}

/** For commands that work on an existing log, and must not begin a new one after a slip in a setting. */
export async function requireLog(at: StoreLocations): Promise<void> {
  if (await holdsLog(at)) return;
  throw at.eventStoreUrl
    ? badSetting('eventStoreUrl', 'it holds no ledger')
    : badSetting('dataDir', `${at.dataDir} holds no ledger`);
}

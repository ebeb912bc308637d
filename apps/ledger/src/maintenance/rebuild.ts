import { Stores } from '#storage';
import type { Checkpoint } from '#tlog';
import type { Config } from '../config/config.js';
import { openLog, type OpenOptions } from '../log/open-log.js';
import { requireLog, using } from './stores.js';

/** Throws the read models away and makes them again from the event store. */
export async function rebuild(config: Config, options: OpenOptions = {}): Promise<Checkpoint> {
  await requireLog(config);
  return using(
    Stores.open(config, { discardReadModels: true }),
    async (stores) => (await (await openLog(stores, config, options)).latest()).checkpoint,
  );
}

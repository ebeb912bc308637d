import { existsSync, readdirSync, statSync } from 'node:fs';
import { Refusal } from '#hacp';
import { Stores } from '#storage';
import type { Config } from '../config/config.js';
import { copySecrets } from '../config/secrets.js';
import type { OpenOptions } from '../core/open.js';
import { CheckpointStore } from '../core/sign/checkpoint-store.js';
import { readKeyChain } from '../core/sign/key-chain.js';
import { copyEvents, copyState } from './copy.js';
import { erasedIn, eraseInCopy } from './erased-bodies.js';
import { checkStores } from './fsck.js';
import { requireLog, using } from './stores.js';

/** The fence on a whole backup, which keeps a server from starting on it and forking the log. Backups store this text. */
export const BACKUP_FENCE = 'they are a backup; use hacp-ledger restore';
const UNFINISHED = 'they are a backup that was not finished; take another';

export interface Backup {
  verifierKey: string;
  size: number;
  root: string;
}

/**
 * Copies a ledger, running or not and on any stores, to a new folder of SQLite files, and checks the copy as `fsck`
 * does. The copy holds everything that was acknowledged before the call.
 */
export async function backup(config: Config, folder: string, options: OpenOptions = {}): Promise<Backup> {
  await requireLog(config);
  if (existsSync(folder) && (!statSync(folder).isDirectory() || readdirSync(folder).length > 0))
    throw new Refusal('TARGET_IN_USE', `${folder} is not an empty folder`);

  return using(Stores.open(config), async (source) => {
    // Refuses stores that the log has left.
    await new CheckpointStore(source.state).last();
    return using(Stores.open({ dataDir: folder }), async (copy) => {
      const history = new CheckpointStore(copy.state);
      await history.fence(UNFINISHED);
      await copyEvents(source.events, copy.events, { ...options, erasureOf: await erasedIn(source) });
      // The state is taken after the events, for their Co-Op keys. The events then catch up with its last checkpoint.
      // If one of those has lost its body to a still later erasure, the copy must reach that too.
      for (let size = 0, lastErasure = 0; size === 0 || lastErasure >= size;) {
        await copyState(source.state, copy.state, { fence: UNFINISHED });
        const reached = Math.min((await history.inspect()).size, (await source.events.head()).size);
        if (reached === size) break;
        size = reached;
        lastErasure = await copyEvents(source.events, copy.events, { size });
      }
      await eraseInCopy(copy);
      copySecrets(config, folder);
      // The key files were copied last. They are those that the copy needs only if the keys have not changed since.
      const keys = await readKeyChain(copy.events);
      if (keys.index !== (await readKeyChain(source.events)).index)
        throw new Refusal('BACKUP_UNUSABLE', "the ledger's key was rotated during the backup: take another");

      const check = await checkStores(copy, options);
      await history.refence(BACKUP_FENCE);
      return { verifierKey: keys.key.text, size: check.size, root: check.root };
    });
  });
}

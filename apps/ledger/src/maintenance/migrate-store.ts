import { randomUUID } from 'node:crypto';
import { resolve } from 'node:path';
import { digestOf, Refusal } from '#hacp';
import {
  openEventStore,
  readBookmark,
  Stores,
  writeBookmark,
  type State,
  type StoreLocations,
} from '#storage';
import type { Checkpoint } from '#tlog';
import type { Config } from '../config/config.js';
import { copySecrets } from '../config/secrets.js';
import { loadSigningKeys } from '../config/signing-keys.js';
import type { OpenOptions } from '../core/open.js';
import { CheckpointStore } from '../core/sign/checkpoint-store.js';
import { ledgerSignerOf } from '../core/sign/identity.js';
import { readKeyChain } from '../core/sign/key-chain.js';
import { copyEvents, copyState } from './copy.js';
import { erasedIn, eraseInCopy, forgetCompletion } from './erased-bodies.js';
import { catchUp } from './rebuild.js';
import { requireLog, using } from './stores.js';

/**
 * Copies a log and its state to other stores. The old ones are fenced, so that they never sign again, even under a
 * server that is still running. After a failure it can be run again, and goes on where it stopped.
 */
export async function migrateStore(
  config: Config,
  to: StoreLocations,
  options: OpenOptions = {},
): Promise<Checkpoint> {
  await requireLog(config);
  // The old stores are fenced only if the new ones will be able to sign.
  ledgerSignerOf(await using(openEventStore(config), readKeyChain), config, await loadSigningKeys(config));
  return using(Stores.open(config), (source) =>
    using(Stores.open(to), async (target) => {
      await move(source, target, `migrate-store moved the log to ${fingerprint(to)}`, options);
      copySecrets(config, to.dataDir);
      return catchUp(target, config, options);
    }),
  );
}

async function move(source: Stores, target: Stores, reason: string, options: OpenOptions): Promise<void> {
  const [from, to] = [new CheckpointStore(source.state), new CheckpointStore(target.state)];
  const sharesState = await isSameState(source.state, target.state);
  const { fence = reason } = await from.inspect();
  if (fence !== reason) throw new Refusal('LOG_MOVED', `a second copy would be a fork: ${fence}`);
  if (!sharesState) {
    const taken = await to.inspect();
    if (taken.size > 0 && taken.fence === undefined) {
      // Either an earlier run got as far as the state, or this is some other ledger.
      if ((await from.inspect()).fence === reason) return;
      throw new Refusal('TARGET_IN_USE', 'the target holds a ledger that is in use');
    }
    await to.fence('migrate-store has not finished copying into them; run it again');
  }

  // Most of the copying is done while the source still serves.
  const copy = async () =>
    copyEvents(source.events, target.events, { ...options, erasureOf: await erasedIn(source) });
  await copy();
  if ((await from.fence(reason)) !== reason)
    throw new Refusal('LOG_MOVED', 'another migration got there first');
  await copy();
  await eraseInCopy({ events: target.events, state: source.state });
  if (sharesState) await forgetCompletion(target.state);
  // With a shared state, the old event store stops by itself, as soon as it is behind the last checkpoint.
  await (sharesState ? from.unfence() : copyState(source.state, target.state));
}

/** Two URLs can name one database, so it asks the databases. */
async function isSameState(a: State, b: State): Promise<boolean> {
  const mark = randomUUID();
  await writeBookmark(a, 'migrate-store', mark);
  return (await readBookmark(b, 'migrate-store')) === mark;
}

/** Tells targets apart without holding their passwords. */
function fingerprint({ dataDir, eventStoreUrl, eventStream, databaseUrl }: StoreLocations): string {
  const places = [eventStoreUrl, databaseUrl].map(
    (url) => url?.replace(/\/\/[^/]*@|\?.*/g, '') ?? resolve(dataDir),
  );
  return `the stores with the fingerprint ${digestOf([...places, eventStream ?? null]).slice(7, 19)}`;
}

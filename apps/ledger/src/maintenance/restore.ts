import { decodeHash, signLedgerCheckpoint } from '#evidence';
import { Refusal } from '#hacp';
import type { KeyPair } from '#key-pair';
import type { LedgerRecord, Predecessor } from '#rules';
import { openState, Stores } from '#storage';
import { verifierKey, type Checkpoint } from '#tlog';
import type { Config } from '../config/config.js';
import { copySecrets, openSecrets } from '../config/secrets.js';
import { loadSigningKeys, storeSigningKey } from '../config/signing-keys.js';
import { originUnder } from '../core/first-entry.js';
import type { OpenOptions } from '../core/open.js';
import { CheckpointStore } from '../core/sign/checkpoint-store.js';
import { checkFixedSettings, ledgerSignerOf } from '../core/sign/identity.js';
import { readKeyChain, type KeyChain } from '../core/sign/key-chain.js';
import { dropEndedKeys } from '../core/sign/key-upkeep.js';
import { copyOffboarded } from '../features/registry/index.js';
import { disableWebhooks } from '../features/webhooks/index.js';
import { BACKUP_FENCE } from './backup.js';
import { copyEvents, copyState } from './copy.js';
import { checkStores, type StoreCheck } from './fsck.js';
import { Comparison, type HeldCheckpoint, type Sighting } from './known-outside.js';
import { rebuild } from './rebuild.js';
import { keySourceOf, keysToCheck, successorKey } from './restore-keys.js';
import { holdsLog, using } from './stores.js';
import { writeSuccessor } from './successor.js';

export interface RestoreOptions extends OpenOptions {
  /** The newest checkpoints that others hold. The configured witnesses are asked as well. */
  checkpoints?: readonly HeldCheckpoint[];
  /** Start a successor log under this name, without asking anybody. */
  newOrigin?: string;
}

export interface Restored {
  checkpoint: Checkpoint;
  sightings: Sighting[];
  /** Present if this is a successor log. */
  predecessor?: Predecessor;
}

/** A backup that has been checked. */
interface Source extends StoreCheck {
  folder: string;
  stores: Stores;
  keys: KeyChain;
}

/**
 * Fills the empty stores that `config` names from a backup. The log keeps its origin only if the backup contains
 * every checkpoint known outside, and one at least. Otherwise it goes on as a successor, so that it cannot fork.
 */
export async function restore(
  config: Config,
  folder: string,
  options: RestoreOptions = {},
): Promise<Restored> {
  if (!(await holdsLog({ dataDir: folder }))) throw new Refusal('WRONG_CALL', `${folder} holds no backup`);
  if (await holdsLog(config)) throw inUse();
  const { origin, ...outcome } = await using(Stores.open({ dataDir: folder }), async (stores) => {
    const source = await checkBackup(folder, stores, options);
    await openSecrets(
      stores.state,
      { ...config, dataDir: folder },
      `hacp-ledger secrets wrap --backup ${folder}`,
    );
    const sightings = options.newOrigin === undefined ? await compare(source, config, options) : [];
    const origin =
      options.newOrigin ??
      (sightings.every(({ reached }) => reached) ? undefined : originUnder(source.keys.record.origin));
    if (options.newOrigin === source.keys.record.origin)
      throw new Refusal('WRONG_CALL', 'the new origin must differ from the old one');
    const successor =
      origin === undefined
        ? undefined
        : { origin, key: await successorKey(source.keys, keySourceOf(config, folder)) };
    const record = await using(Stores.open(config), (target) =>
      fill(target, source, config, successor, options),
    );
    return {
      origin: record.origin,
      sightings,
      predecessor: origin === undefined ? undefined : record.predecessor,
    };
  });
  return { ...outcome, checkpoint: await rebuild({ ...config, origin }, options) };
}

/** The last checkpoint that the ledger in a data folder signed. Its event store may be gone. */
export async function lastCheckpointIn(dataDir: string): Promise<string | undefined> {
  const state = await openState({ dataDir });
  if (!state) return undefined;
  try {
    const history = new CheckpointStore(state);
    return (await history.page(Math.max(0, (await history.inspect()).size - 1), 1))[0]?.note;
  } finally {
    await state.destroy();
  }
}

async function checkBackup(folder: string, stores: Stores, options: OpenOptions): Promise<Source> {
  const { fence = BACKUP_FENCE } = await new CheckpointStore(stores.state).inspect();
  if (fence !== BACKUP_FENCE)
    throw new Refusal('BACKUP_UNUSABLE', `the stores in ${folder} cannot be restored: ${fence}`);
  const check = await checkStores(stores, options);
  return { ...check, folder, stores, keys: await readKeyChain(stores.events, check.size) };
}

async function compare(
  { folder, stores, keys, size, root }: Source,
  config: Config,
  { checkpoints = [] }: RestoreOptions,
): Promise<Sighting[]> {
  checkFixedSettings(keys.record, config);
  const privateKeys = await loadSigningKeys(keySourceOf(config, folder) ?? { ...config, dataDir: folder });
  const comparison = new Comparison(stores.events, size);
  const sightings: Sighting[] = [];
  for (const held of checkpoints)
    sightings.push(await comparison.withCheckpoint(held, keysToCheck(held, keys, privateKeys)));
  // A copy that is known to be behind or different gets no signature, and is shown to no witness.
  if (sightings.some(({ reached }) => !reached)) return sightings;
  const head = await signLedgerCheckpoint(
    { size, root: decodeHash(root) },
    ledgerSignerOf(keys, config, privateKeys),
  );
  for (const witness of config.witnesses) {
    const sighting = await comparison.withWitness(witness, head);
    if (sighting) sightings.push(sighting);
    if (sighting?.reached === false) break;
  }
  if (sightings.length > 0) return sightings;
  throw new Refusal(
    'WRONG_CALL',
    'nothing shows that the backup is up to date: give the newest checkpoint held elsewhere (--checkpoint), or a witness that has seen the log (LEDGER_WITNESSES), or start a successor log (--new-origin)',
  );
}

/** Gives the restored log's first record. A crash in here leaves the target fenced. */
async function fill(
  target: Stores,
  { folder, stores, keys, size, root }: Source,
  config: Config,
  successor: { origin: string; key: KeyPair } | undefined,
  { onProgress }: OpenOptions,
): Promise<LedgerRecord> {
  const history = new CheckpointStore(target.state);
  if ((await history.inspect()).size > 0) throw inUse();
  await history.fence('a restore into them was not finished; empty them and run it again');
  copySecrets({ ...config, dataDir: folder }, config.dataDir);

  if (!successor) {
    await copyEvents(stores.events, target.events, { onProgress, size });
    await copyState(stores.state, target.state);
    return keys.record;
  }
  const { origin, key } = successor;
  await storeSigningKey(config, key);
  const record = {
    origin,
    verifierKey: verifierKey(origin, key.publicKey).text,
    freshnessWindowSeconds: config.freshnessSeconds ?? keys.record.freshnessWindowSeconds,
    predecessor: { verifierKey: keys.key.text, size, root },
  };
  await writeSuccessor(stores.events, target.events, record, { onProgress, size });
  await dropEndedKeys(config, await readKeyChain(target.events));
  await copyState(stores.state, target.state, {
    except: ['checkpoints', 'bookmarks'],
    async amend(copy) {
      await copyOffboarded(stores.state, copy);
      // The cursors still hold, since each entry keeps its index. But an endpoint may have heard of later entries, whose
      // indexes will now be given to others, and a trial restore must not send to it at all.
      await disableWebhooks(copy, `the ledger was restored as a successor log, at size ${size}`);
    },
  });
  return record;
}

const inUse = (): Refusal =>
  new Refusal('TARGET_IN_USE', 'the stores to restore into hold a ledger, or part of one: name empty ones');

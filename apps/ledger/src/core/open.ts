import type { Logger } from 'pino';
import type { KeyPair } from '#key-pair';
import type { Stores } from '#storage';
import { verifierKey } from '#tlog';
import type { Config } from '../config/config.js';
import { firstSigningKey, loadSigningKeys } from '../config/signing-keys.js';
import { Diagnostics } from './diagnostics.js';
import { firstBatch, originUnder } from './first-entry.js';
import { rolledBack } from './format/damage.js';
import { HeadTracker } from './head.js';
import { Ledger } from './ledger.js';
import { ProjectionRunner, type Projection } from './project/projection.js';
import { PROJECTIONS } from './project/registry.js';
import { sourcesOf } from './read-model/log-view.js';
import { StateLoader } from './sequence/load-state.js';
import { RoomRequest } from './sequence/room.js';
import { Sequencer } from './sequence/sequencer.js';
import { CheckpointStore } from './sign/checkpoint-store.js';
import { Clock } from './sign/clock.js';
import { checkFixedSettings, ledgerSignerOf } from './sign/identity.js';
import { readKeyChain, type KeyChain } from './sign/key-chain.js';
import { KeyUpkeep } from './sign/key-upkeep.js';
import { Keyring, signerFrom } from './sign/keyring.js';
import { Notary } from './sign/notary.js';
import type { Snapshot } from './snapshot.js';

const DEFAULT_FRESHNESS_SECONDS = 30;

export interface OpenOptions {
  clock?: Clock;
  onProgress?: (done: number, total: number) => void;
}

interface CoreOptions extends OpenOptions {
  logger?: Logger;
  /** Whether this replica keeps the projections up in the background. Without it, they move only when one is needed. */
  projects?: boolean;
}

/** What runs the core. Features are given only its `ledger`. */
export interface Core {
  ledger: Ledger;
  diagnostics: Diagnostics;
  /** Adds a listener for each new checkpoint that this replica sees. It must not throw. */
  onAdvance(listener: (snapshot: Snapshot) => void): void;
  /** Makes this a replica that takes part in rotations of the ledger's key, under a name that the operator will know. */
  enrol(name: string): Promise<void>;
  /** Settles the writes that are under way. It leaves the stores open. */
  stop(): Promise<void>;
}

/** Begins the log if it is empty, checks that the keys and settings are the ones that it needs, and catches up. */
export async function openCore(
  stores: Stores,
  config: Config,
  { clock = new Clock(), onProgress, logger, projects = true }: CoreOptions = {},
): Promise<Core> {
  const { keys, held } = await openKeys(stores, config, clock);
  const keyring = new Keyring(held, () => loadSigningKeys(config), logger);
  const notary = new Notary(keys, keyring, stores.events, clock);
  const sources = sourcesOf(stores);
  const runnerOf = (projection: Projection) =>
    new ProjectionRunner(projection, sources, (error) =>
      logger?.error({ error, projection: projection.name }, 'a projection failed'),
    );
  const runners = new Map(PROJECTIONS.map((projection) => [projection.name, runnerOf(projection)]));
  const head = new HeadTracker(sources, stores.state, notary, runners, clock);

  const snapshot = await head.open(onProgress);
  await snapshot.events([0]);
  for (const runner of projects ? runners.values() : []) {
    await runner.catchUp(snapshot.progress, onProgress);
    head.listeners.add(({ progress }) => runner.follow(progress));
  }

  const loader = new StateLoader(
    stores.readModels,
    async () => (await head.checkpoints.last()).highWaterMark,
  );
  const sequencer = new Sequencer(head, stores.events, loader, new RoomRequest(stores.state), logger);
  const upkeep = new KeyUpkeep({
    state: stores.state,
    config,
    keyring,
    notary,
    clock,
    logger,
    holdWrites: (ms) => sequencer.hold(ms),
  });
  return {
    ledger: new Ledger({ head, sequencer, notary, sources, state: stores.state }),
    diagnostics: new Diagnostics(stores, sequencer, keyring),
    onAdvance: (listener) => void head.listeners.add(listener),
    enrol: (name) => upkeep.start(name),
    async stop() {
      await Promise.all([sequencer.stop(), upkeep.stop()]);
      await Promise.all([...runners.values()].map((runner) => runner.stop()));
    },
  };
}

async function openKeys(
  stores: Stores,
  config: Config,
  clock: Clock,
): Promise<{ keys: KeyChain; held: KeyPair[] }> {
  const signed = await new CheckpointStore(stores.state).last();
  const { size } = await stores.events.head();
  if (size < signed.size) throw rolledBack(size, signed.size);

  const first = size === 0 ? await firstSigningKey(config) : undefined;
  if (first) {
    const origin = config.origin ?? originUnder('hacp-ledger.local');
    const freshnessWindowSeconds = config.freshnessSeconds ?? DEFAULT_FRESHNESS_SECONDS;
    const record = { origin, verifierKey: verifierKey(origin, first.publicKey).text, freshnessWindowSeconds };
    // A conflict means that another replica began the log first. Its entry is checked like any other.
    await stores.events.append(0, firstBatch(record, clock.now()));
  }

  let held = first ? [first] : await loadSigningKeys(config);
  let keys = await readKeyChain(stores.events);
  checkFixedSettings(keys.record, config);
  // A rotation may have taken a step between the two reads.
  if (keys.index > 0 && !signerFrom(held, keys))
    [held, keys] = [await loadSigningKeys(config), await readKeyChain(stores.events)];
  ledgerSignerOf(keys, config, held);
  return { keys, held };
}

import type { Logger } from 'pino';
import type { Stores } from '#storage';
import { verifierKey } from '#tlog';
import type { Config } from '../config/config.js';
import { loadSigningKey } from '../config/secrets.js';
import { Diagnostics } from './diagnostics.js';
import { firstBatch, originUnder, readLedgerRecord } from './first-entry.js';
import { rolledBack } from './format/damage.js';
import { HeadTracker } from './head.js';
import { Ledger } from './ledger.js';
import { ProjectionRunner, type Projection } from './project/projection.js';
import { PROJECTIONS } from './project/registry.js';
import { sourcesOf } from './read-model/log-view.js';
import { StateLoader } from './sequence/load-state.js';
import { Sequencer } from './sequence/sequencer.js';
import { CheckpointStore } from './sign/checkpoint-store.js';
import { Clock } from './sign/clock.js';
import { ledgerSignerOf } from './sign/identity.js';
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
  /** Settles the writes that are under way. It leaves the stores open. */
  stop(): Promise<void>;
}

/** Begins the log if it is empty, checks that the key and settings are the ones it began with, and catches up. */
export async function openCore(
  stores: Stores,
  config: Config,
  { clock = new Clock(), onProgress, logger, projects = true }: CoreOptions = {},
): Promise<Core> {
  const notary = await openNotary(stores, config, clock);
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
  const sequencer = new Sequencer(head, stores.events, loader, logger);
  return {
    ledger: new Ledger({ head, sequencer, notary, sources, state: stores.state }),
    diagnostics: new Diagnostics(stores, sequencer),
    onAdvance: (listener) => void head.listeners.add(listener),
    async stop() {
      await sequencer.stop();
      await Promise.all([...runners.values()].map((runner) => runner.stop()));
    },
  };
}

async function openNotary(stores: Stores, config: Config, clock: Clock): Promise<Notary> {
  const signed = await new CheckpointStore(stores.state).last();
  const { size } = await stores.events.head();
  if (size < signed.size) throw rolledBack(size, signed.size);

  const keys = loadSigningKey(config, size > 0);
  if (size === 0) {
    const origin = config.origin ?? originUnder('hacp-ledger.local');
    const freshnessWindowSeconds = config.freshnessSeconds ?? DEFAULT_FRESHNESS_SECONDS;
    const record = { origin, verifierKey: verifierKey(origin, keys.publicKey).text, freshnessWindowSeconds };
    // A conflict means that another replica began the log first. Its entry is checked like any other.
    await stores.events.append(0, firstBatch(record, clock.now()));
  }

  const record = await readLedgerRecord(stores.events);
  return new Notary(record, ledgerSignerOf(record, config, keys), clock);
}

import type { Stores } from '#storage';
import { SEARCH } from './read-model/fields.js';
import { checkpointOf, readCheckpoints } from './read-model/progress.js';
import type { Sequencer } from './sequence/sequencer.js';
import { CheckpointStore } from './sign/checkpoint-store.js';
import type { Keyring } from './sign/keyring.js';

/** What health checks and metrics ask of the core. */
export class Diagnostics {
  constructor(
    private readonly stores: Stores,
    private readonly sequencer: Sequencer,
    private readonly keyring: Keyring,
  ) {}

  /** How many of the private keys that must sign this replica lacks. */
  get missingKeys(): number {
    return this.keyring.missing;
  }

  /** Records that this replica has taken since it started. */
  get totals(): Record<'recorded' | 'duplicate', number> {
    return this.sequencer.totals;
  }

  /** A setting of the event store's that keeps some records out. */
  get warning(): string | undefined {
    return this.stores.events.warning;
  }

  /** Throws why a write would fail now, if that is known. */
  checkWritable(): Promise<void> {
    return this.sequencer.checkWritable();
  }

  /** Entries in the event store. */
  async storedSize(): Promise<number> {
    return (await this.stores.events.head()).size;
  }

  /** Entries that the core and search projections hold. */
  async projectedSizes(): Promise<{ core: number; search: number }> {
    const checkpoints = await readCheckpoints(this.stores.readModels);
    return { core: checkpoints.core, search: checkpointOf(checkpoints, SEARCH) };
  }

  /** Entries that the last stored checkpoint covers. */
  async signedSize(): Promise<number> {
    return (await new CheckpointStore(this.stores.state).inspect()).size;
  }
}

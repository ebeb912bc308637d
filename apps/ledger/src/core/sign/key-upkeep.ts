import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { toBase64 } from '#bytes';
import { withDeadline } from '#scheduling';
import type { State } from '#storage';
import type { Config } from '../../config/config.js';
import { dropSigningKey, loadSigningKeys } from '../../config/signing-keys.js';
import { ROOM_MS } from '../sequence/room.js';
import type { Clock } from './clock.js';
import { hasKey, type KeyChain } from './key-chain.js';
import { lacking, type Keyring } from './keyring.js';
import type { Notary } from './notary.js';
import { Attendance, LISTEN_MS, type Answer, type Listener } from './roll-call.js';

const RETRY_MS = 5000;
/** A store that is down must not hold up a shutdown. The next roll call takes the replica off the list. */
const LEAVE_MS = 1000;

export interface UpkeepParts {
  state: State;
  config: Config;
  keyring: Keyring;
  notary: Notary;
  clock: Clock;
  holdWrites: (ms: number) => void;
  logger?: Logger;
}

/** A running replica's part in a rotation: it tells `rotate-key` which keys it has, and deletes those that have ended. */
export class KeyUpkeep {
  private readonly stopping = new AbortController();
  private running?: Promise<void>;
  /** The `index` of the last chain whose ended keys are known to be gone from the data folder. */
  private tidied = -1;

  constructor(private readonly parts: UpkeepParts) {}

  /** `name` is how `rotate-key` will name this replica to the operator. */
  async start(name: string): Promise<void> {
    const attendance = new Attendance(this.parts.state, name);
    // A replica that cannot write to the state can still serve, and enrols when it next listens.
    await attendance.enrol().catch(() => undefined);
    this.running = this.run(attendance);
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    if (this.running) await withDeadline(this.running, LEAVE_MS, 'leaving').catch(() => undefined);
  }

  private async run(attendance: Attendance): Promise<void> {
    const { signal } = this.stopping;
    const listener: Listener = {
      answer: () => this.answer(),
      makeRoom: (isWanted) => this.parts.holdWrites(isWanted ? ROOM_MS : 0),
    };
    for (let tidyAt = 0; !signal.aborted;) {
      // A state that is down is reported by every request already.
      await attendance.listen(listener).catch(() => undefined);
      if (performance.now() >= tidyAt) {
        await this.tidy().catch((error: unknown) => {
          this.parts.logger?.warn({ error }, 'a key that has ended may still be in the data folder');
          tidyAt = performance.now() + RETRY_MS;
        });
      }
      await sleep(LISTEN_MS, undefined, { signal }).catch(() => undefined);
    }
    await attendance.leave();
  }

  private async answer(): Promise<Answer> {
    const found = await this.parts.keyring.reload().then(
      (keys) => ({ keys: keys.map(({ publicKey }) => toBase64(publicKey)) }),
      ({ message }: Error) => ({ keys: [], failure: message }),
    );
    return { ...found, now: this.parts.clock.now() };
  }

  private async tidy(): Promise<void> {
    const { keys } = this.parts.notary;
    // Nothing is deleted while the new key is missing, so that wait must not count as done.
    if (keys.index === this.tidied || !this.parts.keyring.canSign(keys)) return;
    await dropEndedKeys(this.parts.config, keys);
    this.tidied = keys.index;
  }
}

/** Deletes the keys that have ended from the data folder. True if a file or a command of the operator's still gives one. */
export async function dropEndedKeys(config: Config, { ended, signing }: KeyChain): Promise<boolean> {
  if (ended.length === 0) return false;
  const held = await loadSigningKeys(config);
  // Without the keys that sign now, the folder is out of step with the log, and nothing in it is known to be spare.
  if (lacking(held, signing).length > 0) return false;
  const spare = held.filter((key) => hasKey(ended, key));
  for (const { publicKey } of spare) await dropSigningKey(config, publicKey);
  return spare.length > 0 && (await loadSigningKeys(config)).some((key) => hasKey(ended, key));
}

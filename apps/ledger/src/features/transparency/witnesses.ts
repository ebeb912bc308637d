import {
  Inject,
  Injectable,
  Module,
  type OnApplicationBootstrap,
  type OnModuleDestroy,
} from '@nestjs/common';
import type { Logger } from 'pino';
import { toBase64 } from '#bytes';
import type { Witnessed } from '#evidence';
import { LOGGER } from '#service';
import { readBookmark, writeBookmark, type State } from '#storage';
import { CONFIG, serves, type Config } from '../../config/config.js';
import { STATE } from '../../config/state.js';
import { Ledger, type Snapshot } from '../../core/index.js';
import { Witness } from './witness.js';

const INTERVAL_MS = 1000;
const BOOKMARK = 'cosigned checkpoint';

interface CosignedNote {
  size: number;
  note: string;
}

/** Sends checkpoints to the configured witnesses in the background. No write ever waits for one. */
@Injectable()
export class Witnesses implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly all: Witness[];
  private readonly lastFailure = new Map<Witness, string>();
  private timer?: NodeJS.Timeout;
  private round?: Promise<void>;
  /** When the newest cosignature that has been stored came. */
  private publishedAt = 0;

  constructor(
    private readonly ledger: Ledger,
    @Inject(STATE) private readonly state: State,
    @Inject(CONFIG) private readonly config: Config,
    @Inject(LOGGER) private readonly logger: Logger,
  ) {
    this.all = config.witnesses.map(({ key, url }) => new Witness(key, url, ledger));
  }

  onApplicationBootstrap(): void {
    if (this.all.length === 0 || !serves(this.config, 'publish')) return;
    const send = () =>
      this.send()
        .catch(() => undefined)
        .finally(() => (this.round = undefined));
    this.timer = setInterval(() => void (this.round ??= send()), INTERVAL_MS);
  }

  async onModuleDestroy(): Promise<void> {
    clearInterval(this.timer);
    await this.round;
  }

  /** The newest checkpoint that has cosignatures, from any replica. Under load the very latest one seldom has any yet. */
  async newestCosigned(): Promise<string | undefined> {
    const { size = 0, note = '' } = (await readBookmark<CosignedNote>(this.state, BOOKMARK)) ?? {};
    // A restored state can hold the bookmark of a checkpoint that its log never reached.
    const [signed] = size > 0 ? await this.ledger.readCheckpoints(size - 1, 1) : [];
    return signed && note.startsWith(signed.note) ? note : undefined;
  }

  list(): { name: string; size?: number }[] {
    return this.all.map(({ key, cosigned }) => ({ name: key.name, size: cosigned?.snapshot.size }));
  }

  /** A checkpoint with the cosignatures that it has so far. */
  noteOf({ size, checkpoint }: Snapshot): string {
    return (
      checkpoint.note +
      this.all.map(({ cosigned }) => (cosigned?.snapshot.size === size ? cosigned.line : '')).join('')
    );
  }

  /** For a bundle. It asks the witnesses now, and leaves out any that does not answer. */
  async covering({ size }: Snapshot): Promise<Witnessed[]> {
    await this.ask(this.all, (witness) => witness.cosignAtLeast(size));
    const cosigned = this.all.flatMap((witness) =>
      witness.cosigned && witness.cosigned.snapshot.size >= size ? [witness.cosigned] : [],
    );
    return Promise.all(
      cosigned.map(async ({ snapshot, line }) => ({
        checkpoint: snapshot.checkpoint.note + line,
        proof: (await snapshot.consistencyProof(size, snapshot.size)).map(toBase64),
      })),
    );
  }

  /** Sends all witnesses one checkpoint, so that one note can carry all of their cosignatures. */
  private async send(): Promise<void> {
    const snapshot = await this.ledger.readSigned();
    // A cosignature carries its time, so on an idle log it is renewed once in each freshness window.
    const renewBefore = performance.now() - this.ledger.record.freshnessWindowSeconds * 1000;
    const due = this.all.filter(
      ({ cosigned }) => !cosigned || cosigned.snapshot.size < snapshot.size || cosigned.at < renewBefore,
    );
    await this.ask(due, (witness) => witness.renew(snapshot));

    const all = this.all.flatMap(({ cosigned }) => cosigned ?? []);
    const [newest] = all.toSorted((a, b) => b.snapshot.size - a.snapshot.size);
    if (!newest || !all.some(({ at }) => at > this.publishedAt)) return;
    const [{ size }, note] = [newest.snapshot, this.noteOf(newest.snapshot)];
    const stored = await readBookmark<CosignedNote>(this.state, BOOKMARK);
    if (size >= (stored?.size ?? 0) || !(await this.newestCosigned()))
      await writeBookmark(this.state, BOOKMARK, { size, note });
    this.publishedAt = Math.max(...all.map(({ at }) => at));
  }

  private async ask(witnesses: readonly Witness[], work: (witness: Witness) => Promise<void>): Promise<void> {
    await Promise.all(
      witnesses.map(async (witness) => {
        try {
          await work(witness);
          this.lastFailure.delete(witness);
        } catch (error) {
          const { message: cause } = error as Error;
          if (this.lastFailure.get(witness) !== cause)
            this.logger.warn({ witness: witness.key.name, cause }, 'a witness did not cosign');
          this.lastFailure.set(witness, cause);
        }
      }),
    );
  }
}

@Module({ providers: [Witnesses], exports: [Witnesses] })
export class WitnessModule {}

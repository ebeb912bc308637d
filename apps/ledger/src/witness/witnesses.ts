import {
  Inject,
  Injectable,
  Module,
  type OnApplicationBootstrap,
  type OnModuleDestroy,
} from '@nestjs/common';
import { toBase64 } from '#bytes';
import type { Witnessed } from '#evidence';
import { CONFIG, type Config } from '../config/config.js';
import { LOGGER, type Logger } from '../config/logger.js';
import { Log } from '../log/log.js';
import type { Snapshot } from '../log/snapshot.js';
import { Witness } from './witness.js';

const INTERVAL_MS = 1000;

/** Sends checkpoints to the configured witnesses in the background. No write ever waits for one. */
@Injectable()
export class Witnesses implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly all: Witness[];
  private readonly lastFailure = new Map<Witness, string>();
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly log: Log,
    @Inject(CONFIG) config: Config,
    @Inject(LOGGER) private readonly logger: Logger,
  ) {
    this.all = config.witnesses.map(({ key, url }) => new Witness(key, url, log));
  }

  onApplicationBootstrap(): void {
    if (this.all.length === 0) return;
    const send = async () => this.reach((await this.log.latest()).size);
    this.timer = setInterval(() => void send().catch(() => undefined), INTERVAL_MS);
  }

  onModuleDestroy(): void {
    clearInterval(this.timer);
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
    await this.reach(size);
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

  private async reach(size: number): Promise<void> {
    await Promise.all(
      this.all.map(async (witness) => {
        try {
          await witness.reach(size);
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

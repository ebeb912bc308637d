import { Inject, Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Refusal } from '#hacp';
import { CONFIG, serves, type Config } from '../../config/config.js';
import { Ledger, submissionOf } from '../../core/index.js';

/**
 * At start, marks as compromised every id of a key that is compromised under another. A log can lack such an entry if
 * version 0.1 registered an id while the compromise was under way, or if a process died between two batches of one.
 */
@Injectable()
export class StolenKeys implements OnApplicationBootstrap {
  constructor(
    private readonly ledger: Ledger,
    @Inject(CONFIG) private readonly config: Config,
  ) {}

  async onApplicationBootstrap(): Promise<void> {
    if (!serves(this.config, 'ingest')) return;
    const { facts } = await this.ledger.readSigned(0);
    const changes = (await facts.keyChanges()).filter(({ change }) => change === 'compromised');
    const stolen = await facts.keys(changes.map(({ verificationMethod }) => verificationMethod));
    const materialOf = (id: string) => stolen.get(id)?.state.publicKeyJwk.x ?? '';
    const sameKeys = await facts.keysBy('material', [...stolen.keys()].map(materialOf));
    const live = new Set(
      [...sameKeys.values()].flatMap(({ state }) => (state.compromisedSince ? [] : state.publicKeyJwk.x)),
    );

    // Each is a repeat, for which the decider adds only the ids that are missing. What was spared then stays spared.
    for (const record of changes.filter(({ verificationMethod }) =>
      live.has(materialOf(verificationMethod)),
    )) {
      const submission = submissionOf({ kind: 'key-change', record }, 'ledger');
      const result = await this.ledger.append({ ...submission, request: { spare: 'all' } }, { urgent: true });
      if (result instanceof Refusal) throw result;
    }
  }
}

import { Inject } from '@nestjs/common';
import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import type { LoggedRecord } from '#client';
import { Refusal } from '#hacp';
import type { Content } from '#rules';
import { LOGGER, type Logger } from '../config/logger.js';
import { acknowledge, type Written } from '../log/acknowledge.js';
import { Log } from '../log/log.js';
import { Sequencer } from '../log/sequencer.js';
import { submissionOf } from '../log/submission.js';

type OperatorContent = Content & { kind: 'key' | 'key-change' | 'party-revocation' | 'coop-erasure' };

/** Logs something that the operator says: a key, a change to one, the end of a party, or an erasure. */
export class Administer extends Command<Written<LoggedRecord>> {
  constructor(
    readonly content: OperatorContent,
    readonly submitter: string,
  ) {
    super();
  }
}

@CommandHandler(Administer)
export class AdministerHandler implements ICommandHandler<Administer> {
  constructor(
    private readonly log: Log,
    private readonly sequencer: Sequencer,
    @Inject(LOGGER) private readonly logger: Logger,
  ) {}

  async execute({ content, submitter }: Administer): Promise<Written<LoggedRecord>> {
    const twins = await this.twinsOf(content);
    const [written] = await Promise.all([
      this.write(content, submitter),
      ...twins.map((twin) => this.write(twin, submitter)),
    ]);
    return written;
  }

  /** A stolen key is stolen under every id that it is registered with. */
  private async twinsOf(content: OperatorContent): Promise<OperatorContent[]> {
    if (content.kind !== 'key-change' || content.record.change !== 'compromised') return [];
    const { record } = content;
    const twins = await this.log.read(async ({ snapshot: { facts } }) => {
      const keys = await facts.keys([record.verificationMethod]);
      return facts.keysBy(
        'material',
        [...keys.values()].map(({ state }) => state.publicKeyJwk.x),
      );
    });
    twins.delete(record.verificationMethod);
    return [...twins.keys()].map((verificationMethod) => ({
      kind: 'key-change',
      record: { ...record, verificationMethod },
    }));
  }

  private async write(content: OperatorContent, submitter: string): Promise<Written<LoggedRecord>> {
    const submission = submissionOf(content, submitter);
    const outcome = await this.sequencer.submit(submission, { urgent: true });
    if (outcome instanceof Refusal) throw outcome;
    if (outcome.leaf)
      this.logger.info({ kind: content.kind, index: outcome.index, by: submitter }, 'operator entry logged');
    return acknowledge(submission, outcome);
  }
}

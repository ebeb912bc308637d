import { Command, CommandBus, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import type { LoggedCompromise } from '#api';
import { cascadeOf, type KeyChange } from '#rules';
import { Ledger, type Written } from '../../core/index.js';
import { Administer } from './administer.command.js';

/** Compromises a key and those that it vouched for, and says which those are. */
export class CompromiseKey extends Command<Written<LoggedCompromise>> {
  constructor(
    readonly change: Omit<KeyChange, 'change'>,
    readonly spare: readonly string[],
    readonly submitter: string,
  ) {
    super();
  }
}

@CommandHandler(CompromiseKey)
export class CompromiseKeyHandler implements ICommandHandler<CompromiseKey> {
  constructor(
    private readonly ledger: Ledger,
    private readonly commands: CommandBus,
  ) {}

  async execute({ change, spare, submitter }: CompromiseKey): Promise<Written<LoggedCompromise>> {
    const { created, answer } = await this.commands.execute(
      new Administer({ kind: 'key-change', record: { ...change, change: 'compromised' } }, submitter, {
        spare,
      }),
    );
    return {
      created,
      answer: { ...answer, alsoCompromised: await this.reached(change.verificationMethod, spare) },
    };
  }

  /** Read from the log, so that a request that is sent again gets the same list. */
  private reached(id: string, spare: readonly string[]): Promise<string[]> {
    return this.ledger.read(async ({ snapshot: { facts } }) => {
      const keys = [...(await facts.keysAround([id])).values()].map(({ state }) => state);
      const stolen = keys.find(({ verificationMethod }) => verificationMethod === id);
      if (!stolen) return [];
      const { aliases, descendants } = cascadeOf(stolen, keys, spare);
      return [...aliases, ...descendants].map(({ verificationMethod }) => verificationMethod);
    });
  }
}

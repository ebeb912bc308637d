import { Command, CommandBus, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import type { LoggedCompromise } from '#api';
import { cascadeOf, type KeyChange, type KeyState } from '#rules';
import { hasRole, type Caller } from '#service';
import { Ledger, type Written } from '../../core/index.js';
import { Administer } from './administer.command.js';
import { requireMayCompromise } from './revoker.js';

/** Compromises a key and those that it vouched for, and says which those are. */
export class CompromiseKey extends Command<Written<LoggedCompromise>> {
  constructor(
    readonly change: Omit<KeyChange, 'change'>,
    readonly spare: readonly string[],
    readonly caller: Caller,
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

  async execute({ change, spare, caller }: CompromiseKey): Promise<Written<LoggedCompromise>> {
    const { verificationMethod: id } = change;
    if (caller.parties || (spare.length > 0 && !hasRole(caller, 'admin')))
      requireMayCompromise(caller, id, spare, await this.keysAround(id));
    const { created, answer } = await this.commands.execute(
      new Administer({ kind: 'key-change', record: { ...change, change: 'compromised' } }, caller.tokenId, {
        spare,
      }),
    );
    return {
      created,
      answer: { ...answer, alsoCompromised: await this.reached(id, spare) },
    };
  }

  /** Read from the log, so that a request that is sent again gets the same list. */
  private async reached(id: string, spare: readonly string[]): Promise<string[]> {
    const keys = await this.keysAround(id);
    const stolen = keys.find(({ verificationMethod }) => verificationMethod === id);
    if (!stolen) return [];
    const { aliases, descendants } = cascadeOf(stolen, keys, spare);
    return [...aliases, ...descendants].map(({ verificationMethod }) => verificationMethod);
  }

  private async keysAround(id: string): Promise<KeyState[]> {
    const keys = await this.ledger.read(({ snapshot }) => snapshot.facts.keysAround([id]));
    return [...keys.values()].map(({ state }) => state);
  }
}

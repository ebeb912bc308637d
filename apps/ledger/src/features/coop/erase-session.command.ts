import { Command, CommandBus, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import { notFound, type LoggedRecord } from '#api';
import { Administer } from '../registry/index.js';
import { sessionDigestOf } from './encrypt-entry.js';
import { Sessions } from './sessions.js';

export class EraseSession extends Command<LoggedRecord> {
  constructor(
    readonly session: string,
    readonly submitter: string,
  ) {
    super();
  }
}

@CommandHandler(EraseSession)
export class EraseSessionHandler implements ICommandHandler<EraseSession> {
  constructor(
    private readonly sessions: Sessions,
    private readonly commands: CommandBus,
  ) {}

  async execute({ session: id, submitter }: EraseSession): Promise<LoggedRecord> {
    const session = sessionDigestOf(id);
    if (!(await this.sessions.exists(session))) throw notFound('the session');
    const { answer } = await this.commands.execute(
      new Administer({ kind: 'coop-erasure', record: { session } }, submitter),
    );
    // A crash here leaves the key in place. The logged erasure already bars its use, and the next start destroys it.
    await this.sessions.destroyKeys([session]);
    return answer;
  }
}

import { Command, CommandHandler, EventBus, type ICommandHandler } from '@nestjs/cqrs';
import type { LoggedRecord } from '#api';
import { Refusal } from '#hacp';
import type { RequestOptions } from '#kinds';
import type { Content } from '#rules';
import { acknowledge, Ledger, submissionOf, type Written } from '../../core/index.js';
import { OperatorEntryLogged } from './operator-entry-logged.event.js';

type OperatorContent = Content & {
  kind: 'key' | 'personal-key' | 'key-change' | 'party-revocation' | 'coop-erasure';
};

/** Logs something that the operator says: a key, a change to one, the end of a party, or an erasure. */
export class Administer extends Command<Written<LoggedRecord>> {
  constructor(
    readonly content: OperatorContent,
    readonly submitter: string,
    readonly request?: RequestOptions,
  ) {
    super();
  }
}

@CommandHandler(Administer)
export class AdministerHandler implements ICommandHandler<Administer> {
  constructor(
    private readonly ledger: Ledger,
    private readonly events: EventBus,
  ) {}

  async execute({ content, submitter, request }: Administer): Promise<Written<LoggedRecord>> {
    const submission = { ...submissionOf(content, submitter), request };
    const appended = await this.ledger.append(submission, { urgent: true });
    if (appended instanceof Refusal) throw appended;
    if (appended.leaf) this.events.publish(new OperatorEntryLogged(content.kind, appended.index, submitter));
    return acknowledge(submission, appended);
  }
}

import { Inject } from '@nestjs/common';
import { EventsHandler, type IEventHandler } from '@nestjs/cqrs';
import type { Logger } from 'pino';
import type { Kind } from '#rules';
import { LOGGER } from '#service';

export class OperatorEntryLogged {
  constructor(
    readonly kind: Kind,
    readonly index: number,
    readonly submitter: string,
  ) {}
}

/** Puts each of the operator's changes in the service's own log too, where alerts can see it. */
@EventsHandler(OperatorEntryLogged)
export class ReportOperatorEntryHandler implements IEventHandler<OperatorEntryLogged> {
  constructor(@Inject(LOGGER) private readonly logger: Logger) {}

  handle({ kind, index, submitter }: OperatorEntryLogged): void {
    this.logger.info({ kind, index, by: submitter }, 'operator entry logged');
  }
}

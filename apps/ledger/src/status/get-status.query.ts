import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import type { StatusOptions } from '#client';
import type { StatusStatement } from '#evidence';
import { Slots } from '../http/slots.js';
import { Log } from '../log/log.js';
import { Statuses } from './statuses.js';

export class GetStatus extends Query<StatusStatement[]> {
  constructor(
    readonly ids: readonly string[],
    readonly options: StatusOptions,
  ) {
    super();
  }
}

@QueryHandler(GetStatus)
export class GetStatusHandler implements IQueryHandler<GetStatus> {
  private readonly slots = new Slots(16_384, 'status questions');

  constructor(
    private readonly log: Log,
    private readonly statuses: Statuses,
  ) {}

  execute({ ids, options }: GetStatus): Promise<StatusStatement[]> {
    return this.slots.hold(
      async () => this.statuses.sign(await this.log.confirm(), ids, options),
      ids.length,
    );
  }
}

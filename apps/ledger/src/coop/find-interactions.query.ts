import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import type { InteractionQuery } from '#client';
import type { Caller } from '../http/route.js';
import { Log } from '../log/log.js';
import { Interactions, type Found } from './interactions.js';

export class FindInteractions extends Query<AsyncIterable<Found>> {
  constructor(
    readonly query: InteractionQuery,
    readonly caller: Caller,
    readonly cursor?: number,
  ) {
    super();
  }
}

@QueryHandler(FindInteractions)
export class FindInteractionsHandler implements IQueryHandler<FindInteractions> {
  constructor(
    private readonly log: Log,
    private readonly interactions: Interactions,
  ) {}

  async execute({ query, caller, cursor }: FindInteractions): Promise<AsyncIterable<Found>> {
    return this.interactions.search((await this.log.confirm()).snapshot, query, caller, cursor);
  }
}

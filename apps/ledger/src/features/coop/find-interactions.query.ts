import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import type { InteractionQuery } from '#api';
import type { Caller } from '#service';
import { Ledger } from '../../core/index.js';
import { Interactions } from './interactions.js';
import type { Found } from './threads.js';

export class FindInteractions extends Query<AsyncIterable<Found>> {
  constructor(
    readonly query: InteractionQuery,
    readonly caller: Caller,
    readonly signal?: AbortSignal,
    readonly cursor?: number,
  ) {
    super();
  }
}

@QueryHandler(FindInteractions)
export class FindInteractionsHandler implements IQueryHandler<FindInteractions> {
  constructor(
    private readonly ledger: Ledger,
    private readonly interactions: Interactions,
  ) {}

  execute({ query, caller, signal, cursor }: FindInteractions): Promise<AsyncIterable<Found>> {
    return this.ledger.read(({ snapshot }) =>
      this.interactions.search(snapshot, query, caller, { cursor, signal }),
    );
  }
}

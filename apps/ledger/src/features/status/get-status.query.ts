import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import type { StatusOptions } from '#api';
import type { StatusStatement } from '#evidence';
import { afterPromises, coalesce } from '#scheduling';
import { ConcurrencyLimit } from '#service';
import { Ledger } from '../../core/index.js';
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
  private readonly limit = new ConcurrencyLimit(16_384, 'status questions');

  /** Requests that arrive together share one confirmation of the head, and their reads. */
  private readonly answerTogether = coalesce(
    (queries: GetStatus[]) =>
      this.ledger.read(
        async (view) => {
          const questions = queries.flatMap(({ ids, options }) => ids.map((id) => ({ id, ...options })));
          const statements = await this.statuses.sign(view, questions);
          let end = 0;
          return queries.map(({ ids }) => statements.slice(end, (end += ids.length)));
        },
        { forStatus: true },
      ),
    { wait: afterPromises },
  );

  constructor(
    private readonly ledger: Ledger,
    private readonly statuses: Statuses,
  ) {}

  execute(query: GetStatus): Promise<StatusStatement[]> {
    return this.limit.hold(() => this.answerTogether('', query), query.ids.length);
  }
}

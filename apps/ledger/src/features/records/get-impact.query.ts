import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import type { Affected, ImpactQuery, Page } from '#api';
import { target, targetsOf, walkChain } from '#rules';
import { fillPage, limitOf, type Caller } from '#service';
import { Reader, type Leads, type Search } from '../../access/index.js';
import { below, Ledger } from '../../core/index.js';
import { Statuses } from '../status/index.js';

/** The Decisions and Mandates that would end with an object or a party, and their status now. */
export class GetImpact extends Query<Page<Affected>> {
  constructor(
    readonly query: ImpactQuery,
    readonly caller: Caller,
    readonly signal?: AbortSignal,
  ) {
    super();
  }
}

@QueryHandler(GetImpact)
export class GetImpactHandler implements IQueryHandler<GetImpact> {
  constructor(
    private readonly ledger: Ledger,
    private readonly statuses: Statuses,
  ) {}

  execute({ query, caller, signal }: GetImpact): Promise<Page<Affected>> {
    const { id = '', party } = query;
    const filters = [below(query)];
    const aimedAt = party === undefined ? target('revocation', id) : target('party-revocation', party);
    const wouldEnd: Leads = ({ refs: [own = ''] }, find) => {
      const chain = walkChain(own, find);
      return targetsOf(chain).includes(aimedAt) || (party === undefined && chain.missing.includes(id));
    };

    return this.ledger.read(async (view) => {
      const reader = await Reader.of(view.snapshot, caller.parties, signal);
      const search: Search = { filters, confirm: (rows) => reader.leading(rows, wouldEnd) };
      const rows = await reader.first(limitOf(query) + 1, search, query);
      return fillPage(rows, limitOf(query), async (some) => {
        const links = await view.snapshot.facts.linksBy(
          'idx',
          some.map(({ idx }) => idx),
        );
        const judged = await this.statuses.judge(
          view,
          links.sort((a, b) => a.index - b.index),
        );
        return judged.map(([link, { status }]): Affected => {
          const holder = link.kind === 'decision' ? link.principal : link.subject;
          return { id: link.id, kind: link.kind, holder, status };
        });
      });
    });
  }
}

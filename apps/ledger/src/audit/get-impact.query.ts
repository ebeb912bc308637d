import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import type { Affected, ImpactQuery, Page } from '#client';
import { limitOf, toPage } from '../http/page.js';
import type { Caller } from '../http/route.js';
import { Log } from '../log/log.js';
import { Statuses } from '../status/statuses.js';
import {
  anyOf,
  entriesOf,
  issuedBy,
  mentioning,
  object,
  underDecisions,
  withDescendants,
} from './filters.js';
import { Reader } from './reader.js';

/** The Decisions and Mandates that would end with an object or a party, and their status now. */
export class GetImpact extends Query<Page<Affected>> {
  constructor(
    readonly query: ImpactQuery,
    readonly caller: Caller,
  ) {
    super();
  }
}

@QueryHandler(GetImpact)
export class GetImpactHandler implements IQueryHandler<GetImpact> {
  constructor(
    private readonly log: Log,
    private readonly statuses: Statuses,
  ) {}

  execute({ query, caller }: GetImpact): Promise<Page<Affected>> {
    const { id = '', party } = query;
    const roots =
      party === undefined ? [object(id)] : [mentioning([party], ['principal', 'subject']), issuedBy(party)];
    const filter = anyOf(...roots.map((root) => entriesOf(withDescendants(underDecisions(root)))));

    return this.log.read(async (confirmed) => {
      const reader = await Reader.of(confirmed.snapshot, caller.parties);
      const { items: rows, next } = toPage(
        await reader.first(limitOf(query) + 1, [filter], query),
        limitOf(query),
        ({ idx }) => idx,
      );
      const links = await confirmed.snapshot.facts.linksByKey(rows.flatMap(({ ref }) => (ref ? [ref] : [])));
      links.sort((a, b) => a.index - b.index);
      const findings = await this.statuses.findings.of(confirmed, links);
      const items = links.map((link, i): Affected => {
        const holder = link.kind === 'decision' ? link.principal : link.subject;
        return { id: link.id, kind: link.kind, holder, status: findings[i]?.[1].status ?? 'UNKNOWN' };
      });
      return { items, next };
    });
  }
}

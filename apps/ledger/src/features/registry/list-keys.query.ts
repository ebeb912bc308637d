import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import type { KeyPageQuery, Page } from '#api';
import type { KeyState } from '#rules';
import { fillPage, limitOf } from '#service';
import { Ledger } from '../../core/index.js';

export class ListKeys extends Query<Page<KeyState>> {
  constructor(readonly paging: KeyPageQuery) {
    super();
  }
}

@QueryHandler(ListKeys)
export class ListKeysHandler implements IQueryHandler<ListKeys> {
  constructor(private readonly ledger: Ledger) {}

  execute({ paging }: ListKeys): Promise<Page<KeyState>> {
    return this.ledger.read(async ({ snapshot: { facts } }) => {
      const rows = await facts.keyIdsAfter(paging.cursor ?? -1, limitOf(paging) + 1, paging.controller);
      return fillPage(rows, limitOf(paging), async (some) => {
        const ids = some.map(({ id }) => id);
        return [...(await facts.keys(ids)).values()].map(({ state }) => state);
      });
    });
  }
}

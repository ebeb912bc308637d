import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import type { ErasedIds, Paging } from '#api';
import { erasedEntriesOf } from '#kinds';
import { yieldToRequests } from '#scheduling';
import { limitOf } from '#service';
import { Ledger } from '../../core/index.js';

/** Hashes of the erased Decisions' and Mandates' ids, so that a service that keeps their records can erase its copy. */
export class ListErasedIds extends Query<ErasedIds> {
  constructor(
    readonly paging: Paging,
    readonly signal?: AbortSignal,
  ) {
    super();
  }
}

@QueryHandler(ListErasedIds)
export class ListErasedIdsHandler implements IQueryHandler<ListErasedIds> {
  constructor(private readonly ledger: Ledger) {}

  /** A cursor is a log index, so a page ends only between two erasure entries, and may pass its limit. */
  execute({ paging, signal }: ListErasedIds): Promise<ErasedIds> {
    return this.ledger.read(async ({ snapshot }) => {
      const { cursor = 0 } = paging;
      const items: ErasedIds['items'] = [];
      // A cursor past the end comes from before a restore. To list an id twice is harmless, and to miss one is not.
      for (const index of await snapshot.erasures.indexes(cursor > snapshot.size ? 0 : cursor)) {
        if (items.length >= limitOf(paging)) return { items, next: String(index), cursor: String(index) };
        for (const { kind, id } of erasedEntriesOf(await snapshot.erasure(index)))
          if (kind === 'decision' || kind === 'mandate') items.push({ hash: id });
        await yieldToRequests(signal);
      }
      return { items, next: null, cursor: String(snapshot.size) };
    });
  }
}

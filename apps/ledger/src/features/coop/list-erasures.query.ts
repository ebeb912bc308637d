import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import type { ErasedSessions, Paging } from '#api';
import { idOf } from '#rules';
import { yieldToRequests } from '#scheduling';
import { hasRole, limitOf, type Caller } from '#service';
import { slices } from '#sql';
import { Ledger } from '../../core/index.js';
import { Sessions } from './sessions.js';

/** The caller's erased sessions, so that a service that keeps their text can erase its own copy. */
export class ListErasures extends Query<ErasedSessions> {
  constructor(
    readonly paging: Paging,
    readonly caller: Caller,
    readonly signal?: AbortSignal,
  ) {
    super();
  }
}

@QueryHandler(ListErasures)
export class ListErasuresHandler implements IQueryHandler<ListErasures> {
  constructor(
    private readonly ledger: Ledger,
    private readonly sessions: Sessions,
  ) {}

  /**
   * A cursor is the index to go on from: that of one of the caller's own erasures, or the log's size, which is public.
   * So it says nothing of other parties' erasures.
   */
  execute({ paging, caller, signal }: ListErasures): Promise<ErasedSessions> {
    return this.ledger.read(async ({ snapshot }) => {
      const { cursor = 0 } = paging;
      // A cursor past the end comes from before a restore. To list an erasure twice is harmless, and to miss one is not.
      const from = cursor > snapshot.size ? 0 : cursor;
      const items: ErasedSessions['items'] = [];
      for (const indexes of slices(await snapshot.facts.erasures(from), 256)) {
        const entries = (await snapshot.events(indexes)).map(({ entry }) => entry);
        const all = entries.map(idOf);
        const own = new Set(hasRole(caller, 'admin') ? all : await this.sessions.ownedBy(all, caller));
        for (const entry of entries.filter((each) => own.has(idOf(each)))) {
          if (items.length === limitOf(paging))
            return { items, next: String(entry.index), cursor: String(entry.index) };
          items.push({ session: idOf(entry) });
        }
        await yieldToRequests(signal);
      }
      return { items, next: null, cursor: String(snapshot.size) };
    });
  }
}

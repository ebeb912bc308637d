import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import { notFound, type LoggedRecord } from '#api';
import type { Caller } from '#service';
import { Reader } from '../../access/index.js';
import { entryErased, Ledger, lookupKey } from '../../core/index.js';
import { mayKnowErased } from './erased-record.js';

export class FindRecord extends Query<LoggedRecord> {
  constructor(
    readonly idOrDigest: string,
    readonly caller: Caller,
  ) {
    super();
  }
}

@QueryHandler(FindRecord)
export class FindRecordHandler implements IQueryHandler<FindRecord> {
  constructor(private readonly ledger: Ledger) {}

  execute({ idOrDigest, caller }: FindRecord): Promise<LoggedRecord> {
    return this.ledger.read(async ({ snapshot }) => {
      const reader = await Reader.of(snapshot, caller.parties);
      // Digest first: anyone can choose an id that looks like someone else's digest.
      for (const column of ['digest', 'id'] as const) {
        const { visible } = await reader.lookUp(column, [lookupKey(idOrDigest)]);
        const [record] = await reader.records(visible.filter(({ kind }) => kind !== 'coop').slice(0, 1));
        if (record) return record;
      }
      for (const column of snapshot.erasures.last > 0 ? (['digest', 'id'] as const) : []) {
        const rows = await (
          await snapshot.search()
        ).lookUp(column, [lookupKey(idOrDigest)], { withErased: true });
        for (const { idx: index, erasure } of rows)
          if (erasure !== null && (await mayKnowErased(snapshot, caller, { index, erasure })))
            throw entryErased({ index, erasure });
      }
      throw notFound('the record');
    });
  }
}

import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import { notFound, type LoggedRecord } from '#api';
import type { Caller } from '#service';
import { Reader } from '../../access/index.js';
import { Ledger, lookupKey } from '../../core/index.js';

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
      throw notFound('the record');
    });
  }
}

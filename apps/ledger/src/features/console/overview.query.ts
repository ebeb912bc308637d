import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import type { Overview } from '#api';
import type { Verdict } from '#hacp';
import type { Caller } from '#service';
// Not through `#view`, which would load every component into the server.
import { bucketsOf } from '#time-buckets';
import { Reader } from '../../access/index.js';
import type { EntryRow } from '../../core/index.js';
import { Feed } from '../feed/index.js';
import { Witnesses } from '../transparency/index.js';

const NEWEST_RECEIPTS = 20_000;

export class GetOverview extends Query<Overview> {
  constructor(readonly caller: Caller) {
    super();
  }
}

@QueryHandler(GetOverview)
export class GetOverviewHandler implements IQueryHandler<GetOverview> {
  constructor(
    private readonly feed: Feed,
    private readonly witnesses: Witnesses,
  ) {}

  async execute({ caller }: GetOverview): Promise<Overview> {
    const { snapshot, freshness } = await this.feed.head();
    const reader = await Reader.of(snapshot, caller.parties);
    const receipts: EntryRow[] = [];
    for await (const rows of reader.scan(reader.searchFor({ kind: 'receipt' }), { order: 'desc' }))
      if (receipts.push(...rows) >= NEWEST_RECEIPTS) break;
    return {
      parties: caller.parties && [...caller.parties],
      freshness,
      witnesses: this.witnesses.list(),
      verdicts: histogramOf(receipts.slice(0, NEWEST_RECEIPTS)),
    };
  }
}

function histogramOf(receipts: EntryRow[]): Overview['verdicts'] {
  const { stepMs, buckets, outliers } = bucketsOf(receipts, ({ claimed_at }) => claimed_at);
  return {
    receipts: receipts.length,
    outliers: outliers.length,
    stepMs,
    buckets: buckets.map(({ start, items }) => {
      const bucket = { start, ALLOW: 0, REVIEW: 0, DENY: 0 };
      for (const { verdict } of items) bucket[verdict as Verdict]++;
      return bucket;
    }),
  };
}

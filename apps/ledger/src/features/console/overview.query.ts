import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import type { Overview } from '#api';
import type { Verdict } from '#hacp';
import type { Caller } from '#service';
import { Reader } from '../../access/index.js';
import type { EntryRow } from '../../core/index.js';
import { Feed } from '../feed/index.js';
import { Witnesses } from '../transparency/index.js';

const NEWEST_RECEIPTS = 20_000;
const MAX_BUCKETS = 48;
const STEPS_MS = [1, 5, 15, 60, 360, 1440, 10_080].map((minutes) => minutes * 60_000);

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
      freshness,
      witnesses: this.witnesses.list(),
      verdicts: histogramOf(receipts.slice(0, NEWEST_RECEIPTS)),
    };
  }
}

function histogramOf(receipts: EntryRow[]): Overview['verdicts'] {
  if (receipts.length === 0) return { receipts: 0, stepMs: 0, buckets: [] };
  const times = receipts.map(({ claimed_at }) => claimed_at);
  const [earliest, latest] = [Math.min(...times), Math.max(...times)];
  const stepMs =
    STEPS_MS.find((step) => latest - earliest < step * MAX_BUCKETS) ??
    Math.ceil((latest - earliest) / MAX_BUCKETS);
  const first = Math.floor(earliest / stepMs);
  const buckets = Array.from({ length: Math.floor(latest / stepMs) - first + 1 }, (_, i) => ({
    start: (first + i) * stepMs,
    ALLOW: 0,
    REVIEW: 0,
    DENY: 0,
  }));
  for (const { claimed_at, verdict } of receipts) {
    const bucket = buckets[Math.floor(claimed_at / stepMs) - first];
    if (bucket) bucket[verdict as Verdict]++;
  }
  return { receipts: receipts.length, stepMs, buckets };
}

import { Inject, Injectable } from '@nestjs/common';
import { Collectors } from '#service';
import { run } from '#sql';
import { DATABASE, type Database } from '../store/database.js';
import { Requests } from './requests.js';
import { Waiters } from './waiters.js';

const GAUGES: [name: string, help: string, rows: string][] = [
  ['open_requests', "Requests in people's inboxes", 'requests where listed = 1'],
  [
    'unrecorded_approvals',
    'Signed proposals that the ledger has yet to record',
    'requests where unrecorded is not null',
  ],
  [
    'unrecorded_reviews',
    'Signed reviews that the ledger has yet to record',
    "requests where type = 'review' and state = 'PENDING' and listed = 0",
  ],
  ['outbox_entries', 'Log entries that the ledger has yet to acknowledge', 'outbox'],
  [
    'outbox_refused_entries',
    'Of those, the ones that the ledger has refused',
    'outbox where refusal is not null',
  ],
];

@Injectable()
export class RequestMetrics {
  constructor(@Inject(DATABASE) db: Database, requests: Requests, waiters: Waiters, collectors: Collectors) {
    for (const [name, help, rows] of GAUGES)
      collectors.gauge(
        name,
        help,
        async () => (await run<{ n: number }>(db, `select count(*) as n from ${rows}`)).rows[0]?.n,
      );

    const reached = new Map<string, number>();
    requests.on('committed', ({ changed }) => {
      for (const state of changed.values()) if (state) reached.set(state, (reached.get(state) ?? 0) + 1);
    });
    collectors.labelled(
      'counter',
      'requests_total',
      'Requests that reached a state on this replica',
      ['state'],
      () => [...reached].map(([state, count]) => [{ state }, count]),
    );
    collectors.labelled('gauge', 'waiting_calls', 'Calls that wait on this replica', ['for'], () =>
      Object.entries(waiters.counts).map(([kind, count]) => [{ for: kind }, count]),
    );
  }
}

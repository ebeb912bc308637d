import { Controller, Header, Inject } from '@nestjs/common';
import { z } from 'zod';
import { LedgerClient } from '#client';
import { withDeadline } from '#scheduling';
import { Collectors, METRICS_TYPE, Problems, Route, shared } from '#service';
import { DATABASE, type Database } from '../store/database.js';

const PROBE_MS = 2000;

const Healthy = z.object({ status: z.literal('ok') });

@Controller()
export class OperationsController {
  /** Anyone may ask, so those who ask together share one probe. */
  private readonly probe = shared(() =>
    Promise.all([
      withDeadline(this.db.selectFrom('cursors').select('name').limit(1).execute(), PROBE_MS, 'the store'),
      this.ledger.transport.json('v1/me', { timeoutMs: PROBE_MS }),
    ]),
  );

  constructor(
    @Inject(DATABASE) private readonly db: Database,
    private readonly ledger: LedgerClient,
    private readonly collectors: Collectors,
    problems: Problems,
  ) {
    collectors.labelled('counter', 'refusals_total', 'Requests refused by this replica', ['code'], () =>
      [...problems.refusals].map(([code, count]) => [{ code }, count]),
    );
  }

  @Route({
    method: 'GET',
    path: 'healthz',
    role: 'public',
    summary: 'Whether the process is alive',
    answers: [[200, Healthy]],
  })
  alive(): object {
    return { status: 'ok' };
  }

  @Route({
    method: 'GET',
    path: 'readyz',
    role: 'public',
    summary: 'Whether the store and the ledger can be used. A 503 says which cannot',
    answers: [[200, Healthy]],
  })
  async ready(): Promise<object> {
    await this.probe();
    return { status: 'ok' };
  }

  @Route({
    method: 'GET',
    path: 'metrics',
    role: 'admin',
    summary: 'Prometheus metrics',
    answers: [[200, { 'text/plain': z.string() }]],
  })
  @Header('content-type', METRICS_TYPE)
  scrape(): Promise<string> {
    return this.collectors.text();
  }
}

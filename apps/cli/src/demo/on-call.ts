import { json } from 'node:stream/consumers';
import type { LedgerClient } from '#client';
import type { Finding } from '#rules';
import { listen, type Closable } from './listen.js';

export interface Alert {
  finding: Finding;
  /** When it arrived, by `performance.now()`. */
  at: number;
}

/** The on-call engineer's endpoint. It only prints what it gets, so it does not check the webhook's signature. */
export async function watchForViolations(
  ledger: LedgerClient,
  started: Closable[],
): Promise<{ alert: Promise<Alert> }> {
  let report: (alert: Alert) => void;
  const alert = new Promise<Alert>((resolve) => (report = resolve));
  const url = await listen((request, response) => {
    json(request).then(
      (body) => {
        report({ finding: (body as { data: Finding }).data, at: performance.now() });
        response.writeHead(204).end();
      },
      () => response.writeHead(400).end(),
    );
  }, started);
  await ledger.webhooks.create({ url, events: ['violation'] });
  return { alert };
}

import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { figure, number, quantile, report, timed } from '../harness.js';
import { Ledger } from '../ledger.js';
import { ACTIVE_CHAINS, endOfDecision, workload } from '../workload.js';

const SECONDS = 8;

/** Status while the findings take in the revocation of a Decision with 100,000 Receipts under it. */
export async function rejudging({ scaled, postgres }) {
  const ledger = await Ledger.start({ postgres });
  await ledger.ingest([
    ...(await workload('chains', ACTIVE_CHAINS)),
    ...(await workload('busy', scaled(100_000))),
  ]);
  await ledger.caughtUp('findings');
  const { decision } = await ledger.client.chain('leaf-0');
  const headers = { authorization: `Bearer ${ledger.token}` };

  for (const [name, effectiveAt] of [
    ['Nothing to judge'],
    ['Revoked now', new Date().toISOString()],
    ['Revoked as of 2020, so that every ALLOW gets a finding', '2020-01-01T00:00:00Z'],
  ]) {
    const probe = new Worker(new URL('../status-probe.js', import.meta.url), {
      workerData: { url: ledger.url, headers, chains: ACTIVE_CHAINS, seconds: SECONDS, waits: true },
    });
    await once(probe, 'message');
    if (effectiveAt) await ledger.client.record(await endOfDecision(decision.id, effectiveAt));
    probe.postMessage('start');
    const [[delays], seconds] = await Promise.all([
      once(probe, 'message'),
      timed(() => ledger.caughtUp('findings')),
    ]);
    const status = `median ${figure(`${name}, median`, quantile(delays, 0.5))} ms, p99 ${figure(`${name}, p99`, quantile(delays, 0.99))} ms, slowest ${number(quantile(delays, 1))} ms`;
    report(`${name}: judged in ${figure(`${name}, seconds`, seconds)} s. Status: ${status}`);
  }
  await ledger.remove();
}

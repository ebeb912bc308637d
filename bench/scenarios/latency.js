import { once } from 'node:events';
import { Agent, get } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import { figure, number, quantile, report } from '../harness.js';
import { Ledger } from '../ledger.js';
import { workload } from '../workload.js';

const CHAINS = 5000;
const SECONDS = 8;

/** Status while a bulk ingest and an export run: on the replica that does both, and on one that serves only status. */
export async function latency({ scaled, postgres }) {
  const ledger = await Ledger.start({ postgres });
  await ledger.ingest([
    ...(await workload('chains', CHAINS)),
    ...(await workload('actions', scaled(10_000))),
  ]);
  const receipts = await workload('receipts', 300_000);
  const replica = await ledger.replica('status');
  const headers = { authorization: `Bearer ${ledger.token}` };

  for (const [name, { url }] of [
    ['the same replica', ledger],
    ['a status replica', replica],
  ]) {
    const ending = new AbortController();
    const { signal } = ending;
    const untilEnded = async (work) => {
      while (!signal.aborted) await work().catch((error) => signal.aborted || Promise.reject(error));
    };
    const load = Promise.all([
      untilEnded(() => ledger.send(receipts.splice(0, 4), signal)),
      untilEnded(async () => {
        const [response] = await once(
          get(`${ledger.url}/v1/bundles`, { headers, signal, agent: new Agent() }),
          'response',
        );
        if (response.statusCode !== 200) throw new Error(`the export was answered ${response.statusCode}`);
        await once(response.resume(), 'end');
      }),
    ]);
    await sleep(1000);
    // On a thread of its own, so that sending the load does not delay the questions or their timing.
    const probe = new Worker(new URL('../status-probe.js', import.meta.url), {
      workerData: { url, headers, chains: CHAINS, seconds: SECONDS },
    });
    const [[delays]] = await Promise.all([once(probe, 'message').finally(() => ending.abort()), load]);
    if (receipts.length === 0) throw new Error('the supply of Receipts ran out');
    const [median, p99] = [0.5, 0.99].map((q) => quantile(delays, q));
    report(
      `On ${name}: median ${figure(`Median on ${name}, ms`, median)} ms, p99 ${figure(`p99 on ${name}, ms`, p99)} ms, slowest ${number(quantile(delays, 1))} ms, of ${delays.length}`,
    );
  }
  await replica.stop();
  await ledger.remove();
}

import { once, setMaxListeners } from 'node:events';
import { get } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { number, quantile, report, timed } from '../harness.js';
import { Ledger } from '../ledger.js';
import { revocation, workload } from '../workload.js';
import { postEach, wrk } from '../wrk.js';

const SECONDS = 30;
const CONNECTIONS = 10_000;

/** Revokes and asks for status while the ledger has far more writers than it takes, and readers that read nothing. */
export async function overload({ postgres }) {
  const ledger = await Ledger.start({ postgres });
  const receipts = await workload('receipts', 900_000);
  const revocations = await workload('revocations', 20_000);
  await ledger.ingest([...(await workload('chains', 5000)), ...revocations, ...receipts.splice(0, 4)]);

  // The probes' connections are open before the flood begins.
  await Promise.all([ledger.client.status('leaf-0'), ledger.client.status('leaf-1')]);

  const ending = new AbortController();
  setMaxListeners(0, ending.signal);
  const ignore = () => undefined;
  const alone = { headers: { authorization: `Bearer ${ledger.token}` }, agent: false };
  const stall = (path) =>
    get(ledger.url + path, alone, (response) => response.pause().on('error', ignore)).on('error', ignore);
  const stalled = [
    ...Array.from({ length: 80 }, () => stall('/v1/bundles')),
    ...Array.from({ length: 200 }, () => stall('/v1/feed/stream')),
  ];
  const streams = Array.from({ length: 160 }, (_, n) =>
    ledger
      .send(
        [0, 1, 2].map((i) => receipts[(3 * n + i) % 96]),
        ending.signal,
      )
      .catch(ignore),
  );
  const flood = wrk(`${ledger.url}/v1/records`, {
    connections: CONNECTIONS,
    seconds: SECONDS,
    token: ledger.token,
    lua: postEach(receipts.slice(96)),
    tolerant: true,
  }).finally(() => ending.abort());

  const probes = {
    Revocations: async (n) => ledger.client.record(await revocation(n)),
    Status: (n) => ledger.client.status(`leaf-${n}`),
    'Status on a new connection': async (n) => {
      const [response] = await once(get(`${ledger.url}/v1/status/leaf-${n}`, alone), 'response');
      if (response.resume().statusCode !== 200) throw new Error(`status was answered ${response.statusCode}`);
    },
  };
  const delays = await Promise.all(
    Object.entries(probes).map(async ([name, probe]) => {
      const each = [];
      for (let n = 0; !ending.signal.aborted; n++, await sleep(50))
        each.push(1000 * (await timed(() => probe(n))));
      return [name, each];
    }),
  );
  const { answers, refused } = await flood;
  report(
    `${number(answers)} single writes answered, ${number(refused)} of them refused. Peak memory ${number(ledger.peakMemory())} MB`,
  );
  for (const [name, each] of delays)
    report(
      `${name}: median ${number(quantile(each, 0.5))} ms, slowest ${number(quantile(each, 1))} ms, of ${each.length}`,
    );
  for (const request of stalled) request.destroy();
  await Promise.all(streams);
  await ledger.remove();
}

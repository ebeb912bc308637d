import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { figure, number, quantile, report } from '../harness.js';
import { Ledger } from '../ledger.js';
import { ACTIVE_CHAINS, action, workload } from '../workload.js';

const RECEIPTS_A_SECOND = 1000;
const TICK_MS = 20;
const WARM_UP_SECONDS = 3;
const ONE_IN = 50;

/** From sending a violating Receipt until a webhook's endpoint has it, at a steady rate of Receipts with their envelopes. */
export async function alerts(options) {
  await measure('Each envelope with its Receipt', 0, options);
  await measure('Envelopes 200 ms ahead, each a notice until then', 200 / TICK_MS, options);
}

async function measure(name, ticksAhead, { scaled, postgres }) {
  const count = (WARM_UP_SECONDS + scaled(20)) * RECEIPTS_A_SECOND;
  const lines = (await workload('actions', count)).flatMap((file) =>
    readFileSync(file, 'utf8').trimEnd().split('\n'),
  );
  const perTick = (RECEIPTS_A_SECOND * TICK_MS) / 1000;
  const ticks = Array.from({ length: count / perTick }, (_, i) => ({
    lines: lines.slice(2 * i * perTick, 2 * (i + 1) * perTick),
    violations: [],
  }));
  for (let n = 0; n < count; n += ONE_IN) {
    const [envelope, receipt] = await action(n, { value: '700.00' });
    const tick = ticks[Math.floor(n / perTick)];
    tick.lines.splice(2 * (n % perTick), 2, JSON.stringify(envelope), JSON.stringify(receipt));
    tick.violations.push(receipt.id);
  }

  for (const [i, tick] of ticksAhead > 0 ? ticks.entries() : []) {
    const own = tick.lines.splice(0, 2 * perTick);
    tick.lines.unshift(...own.filter((_, n) => n % 2 === 1));
    ticks[Math.max(0, i - ticksAhead)].lines.push(...own.filter((_, n) => n % 2 === 0));
  }

  const heardAt = new Map();
  const endpoint = createServer(async (request, response) => {
    const { data } = JSON.parse(await text(request));
    if (!heardAt.has(data.recordId)) heardAt.set(data.recordId, performance.now());
    response.writeHead(204).end();
  }).listen(0, '127.0.0.1');
  await once(endpoint, 'listening');
  const ledger = await Ledger.start({ postgres, env: { LEDGER_WEBHOOK_ALLOW: '127.0.0.1' } });
  await ledger.ingest(await workload('chains', ACTIVE_CHAINS));
  await ledger.caughtUp('findings');
  const json = { url: `http://127.0.0.1:${endpoint.address().port}/`, events: ['violation'] };
  await ledger.client.transport.json('v1/webhooks', { json });

  // Each delay counts from when its Receipt was due, so a ledger that falls behind cannot hide it by slowing the sender.
  const start = performance.now();
  const sending = new Set();
  for (const [i, tick] of ticks.entries()) {
    tick.due = start + i * TICK_MS;
    await sleep(Math.max(0, tick.due - performance.now()));
    if (sending.size >= 12) await Promise.race(sending);
    const sent = ledger.client.recordLines(tick.lines).then((results) => {
      if (results.some(({ result }) => result !== 'recorded')) throw new Error('not all were recorded');
      sending.delete(sent);
    });
    sending.add(sent);
  }
  await Promise.all(sending);
  const rate = count / ((performance.now() - start) / 1000);
  for (const end = performance.now() + 60_000; heardAt.size < count / ONE_IN; await sleep(50))
    if (performance.now() > end) throw new Error(`only ${heardAt.size} violations were delivered`);

  const measured = ticks.slice((WARM_UP_SECONDS * 1000) / TICK_MS);
  const delays = measured.flatMap(({ due, violations }) => violations.map((id) => heardAt.get(id) - due));
  const [median, p99] = [0.5, 0.99].map((q) => quantile(delays, q));
  report(
    `${name}, at ${number(rate)} Receipts/s: median ${figure(`${name}, median`, median)} ms, p99 ${figure(`${name}, p99`, p99)} ms, slowest ${number(quantile(delays, 1))} ms, of ${delays.length}`,
  );
  await ledger.remove();
  endpoint.close().closeAllConnections();
}

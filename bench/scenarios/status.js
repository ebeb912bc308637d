import { LIMITS } from '#rules';
import { reportRate, start } from '../harness.js';
import { Ledger } from '../ledger.js';
import { workload } from '../workload.js';
import { getInTurn, getRandom, steadyRate, wrk } from '../wrk.js';

const BARE = `require('fastify')().get('/', async () => ({ ok: true })).listen({ host: '127.0.0.1', port: 0 }).then(console.log)`;

/** Signed answers a second, each about a random one of the first `chains`, all of which were asked about before. */
export async function statusRate({ url, token, client }, chains) {
  const ids = Array.from({ length: chains }, (_, n) => `leaf-${n}`);
  while (ids.length > 0)
    await client.transport.json('v1/status', { json: { ids: ids.splice(0, LIMITS.idsPerStatusRequest) } });
  return steadyRate(url, { token, lua: getRandom('/v1/status/leaf-', chains) });
}

/** wrk cannot stop after a number of requests, so it runs a second at a time for as long as new chains are sure to last. */
async function askEachOnce({ url, token }, first, count) {
  let [answers, seconds, asked] = [0, 0, 0];
  do {
    const run = await wrk(url, { token, lua: getInTurn('/v1/status/leaf-', first + asked), seconds: 1 });
    [answers, seconds] = [answers + run.answers, seconds + run.seconds];
    asked += run.answers + 64;
  } while (asked + (1.5 * answers) / seconds < count);
  if (asked > count) throw new Error('the chains that were not asked about ran out: raise --scale');
  return { rate: answers / seconds };
}

export const makesAllRuns = true;

export async function status({ scaled, postgres, runs }) {
  const chains = scaled(33_334);
  const ledger = await Ledger.start({ postgres });
  await ledger.ingest(await workload('chains', chains));
  if ((await ledger.client.status(`leaf-${chains - 1}`)).status !== 'NOT_REVOKED')
    throw new Error('a chain is not whole');
  for (let run = 0; run < runs; run++) await measure(ledger, chains);
  await ledger.remove();
}

async function measure(ledger, chains) {
  await ledger.restart();
  // The bare route is warmed up too. These are other chains than the ones that are then asked about.
  const [warm, cold] = [Math.ceil(chains / 4), Math.floor((3 * chains) / 4)];
  await wrk(ledger.url, { token: ledger.token, lua: getRandom('/v1/status/leaf-', warm), seconds: 3 });
  const unseen = await askEachOnce(ledger, warm, cold);
  const rate = await statusRate(ledger, chains);
  const bare = await start(['-e', BARE]);
  const baseline = await steadyRate(bare.url);
  reportRate(`Status among ${3 * chains} Mandates`, rate, baseline, 'a bare Fastify route');
  reportRate('Of chains not asked about before', unseen.rate, baseline, 'a bare Fastify route');
  await bare.stop();
}

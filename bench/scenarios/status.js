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

export async function status({ scaled, postgres }) {
  const chains = scaled(33_334);
  const ledger = await Ledger.start({ postgres });
  await ledger.ingest(await workload('chains', chains));
  if ((await ledger.client.status(`leaf-${chains - 1}`)).status !== 'NOT_REVOKED')
    throw new Error('a chain is not whole');
  const unseen = await wrk(ledger.url, { token: ledger.token, lua: getInTurn('/v1/status/leaf-', chains) });
  const rate = await statusRate(ledger, chains);
  await ledger.remove();
  const bare = await start(['-e', BARE]);
  const baseline = await steadyRate(bare.url);
  reportRate(`Status among ${3 * chains} Mandates`, rate, baseline, 'a bare Fastify route');
  reportRate('Of chains not asked about before', unseen.rate, baseline, 'a bare Fastify route');
  await bare.stop();
}

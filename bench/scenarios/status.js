import { reportRate, start } from '../harness.js';
import { Ledger } from '../ledger.js';
import { workload } from '../workload.js';
import { getRandom, steadyRate } from '../wrk.js';

const BARE = `require('fastify')().get('/', async () => ({ ok: true })).listen({ host: '127.0.0.1', port: 0 }).then(console.log)`;

/** Signed answers a second, each about a random one of the first `chains`. */
export const statusRate = ({ url, token }, chains) =>
  steadyRate(url, { token, lua: getRandom('/v1/status/leaf-', chains) });

export async function status({ scaled, postgres }) {
  const chains = scaled(33_334);
  const ledger = await Ledger.start({ postgres });
  await ledger.ingest(await workload('chains', chains));
  if ((await ledger.client.status(`leaf-${chains - 1}`)).status !== 'NOT_REVOKED')
    throw new Error('a chain is not whole');
  const rate = await statusRate(ledger, chains);
  await ledger.remove();
  const bare = await start(['-e', BARE]);
  reportRate(`Status among ${3 * chains} Mandates`, rate, await steadyRate(bare.url), 'a bare Fastify route');
  await bare.stop();
}

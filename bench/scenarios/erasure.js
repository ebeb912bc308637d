import { setTimeout as sleep } from 'node:timers/promises';
import { figure, number, quantile, report, timed } from '../harness.js';
import { Ledger } from '../ledger.js';
import { ACTIVE_CHAINS, chain, endOfDecision, revocation, workload } from '../workload.js';

const reason = 'A benchmark';
const PROBED_CHAINS = 1000;

/** Status and revocations while 100,000 entries are erased: under one Decision, and then under 499. */
export async function erasure({ scaled, postgres }) {
  const ledger = await Ledger.start({ postgres });
  const { client } = ledger;
  const pairs = scaled(50_000);
  await ledger.ingest([...(await workload('chains', ACTIVE_CHAINS)), ...(await workload('busy', pairs))]);
  const probed = await Promise.all(Array.from({ length: PROBED_CHAINS }, (_, n) => chain(`probed-${n}`)));
  await client.recordLines(probed.flat().map((record) => JSON.stringify(record)));
  const decisions = [];
  for (let n = 0; n < ACTIVE_CHAINS; n++) decisions.push((await client.chain(`leaf-${n}`)).decision.id);

  await ledger.caughtUp('findings');
  await probing('Nothing erased', () => sleep(5000));

  await client.record(await endOfDecision(decisions[0]));
  await erasing('One Decision', { decision: decisions[0] });

  await ledger.ingest(await workload('actions', pairs));
  for (const id of decisions.slice(1)) await client.record(await endOfDecision(id));
  await sleep(10);
  await erasing('Many Decisions', { before: new Date().toISOString() });
  await ledger.remove();

  async function erasing(name, selector) {
    await ledger.caughtUp('findings');
    const dry = await timed(() => client.erasures.plan({ ...selector, reason }));
    let entries;
    const seconds = await probing(name, async () => {
      ({ entries } = await client.erasures.erase({ ...selector, reason }));
      await ledger.metricIsZero('erasure_pending_entries');
    });
    report(
      `${name}: ${number(entries)} entries. Dry run ${figure(`${name}, dry run`, dry)} s, erased and overwritten in ${figure(`${name}, seconds`, seconds)} s. Peak memory ${number(ledger.peakMemory())} MB`,
    );
  }

  /** Asks at a steady rate, whether or not earlier answers have come. Gives the seconds that the work takes. */
  async function probing(name, work) {
    let isOver = false;
    const probe = async (everyMs, ask) => {
      const delays = [];
      for (; !isOver; await sleep(everyMs)) delays.push(ask());
      return (await Promise.all(delays)).map((seconds) => 1000 * seconds);
    };
    const anyChain = () => `probed-${Math.floor(Math.random() * PROBED_CHAINS)}`;
    const [seconds, ...delays] = await Promise.all([
      timed(work).finally(() => (isOver = true)),
      probe(50, () => timed(() => client.status(`leaf-${anyChain()}`))),
      probe(250, () => revocation(anyChain()).then((record) => timed(() => client.record(record)))),
    ]);
    for (const [i, what] of ['status', 'revocation'].entries()) {
      const at = (label, q) => `${label} ${figure(`${name}, ${what}, ${label}`, quantile(delays[i], q))} ms`;
      report(
        `${name}, ${what}: ${at('median', 0.5)}, ${at('p99', 0.99)}, ${at('slowest', 1)}, of ${delays[i].length}`,
      );
    }
    return seconds;
  }
}

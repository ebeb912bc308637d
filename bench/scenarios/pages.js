import { figure, number, quantile, report, timed } from '../harness.js';
import { Ledger } from '../ledger.js';
import { ACTIVE_CHAINS, PART, rareStory, workload } from '../workload.js';

const PAGE = 25;
const REPEATS = 40;

/** A page for each filter that asks who did what, in one log at a tenth of its size and in full. */
export async function pages({ scaled, postgres }) {
  const files = await workload('actions', scaled(500_000));
  const ledger = await Ledger.start({ postgres });
  await ledger.ingest(await workload('chains', ACTIVE_CHAINS));
  const rare = await rareStory(PAGE + 5);
  for (const key of rare.keys) await ledger.client.registerKey(key);
  await ledger.client.recordLines(rare.records.map((record) => JSON.stringify(record)));

  const filters = Object.entries(rare.filters).map(([name, value]) => [`a rare ${name}`, { [name]: value }]);
  const questions = [
    ...filters.map(([name, query]) => [`Search, ${name}`, 'v1/records', query]),
    ['Search, the usual principal', 'v1/records', { principal: 'did:web:alice.example' }],
    ["Search, the usual agent's DENYs", 'v1/records', { agent: 'did:web:agent.example', verdict: 'DENY' }],
    ...filters.map(([name, query]) => [`Findings, ${name}`, 'v1/findings', { ...query, state: 'open' }]),
  ];
  async function measureAfter(some) {
    await ledger.ingest(some);
    await ledger.caughtUp('findings');
    const medians = [];
    for (const [, path, query] of questions) {
      const ask = () =>
        ledger.client.transport.json(path, { query: { ...query, order: 'desc', limit: PAGE } });
      const times = [];
      for (let i = 0; i < 2 * REPEATS; i++) times.push(1000 * (await timed(ask)));
      medians.push(quantile(times.slice(REPEATS), 0.5));
    }
    return medians;
  }
  const tenth = Math.ceil(files.length / 10);
  const [small, large] = [await measureAfter(files.slice(0, tenth)), await measureAfter(files.slice(tenth))];
  report(`At ${number(tenth * PART)} and ${number(files.length * PART)} entries:`);
  for (const [i, [name]] of questions.entries())
    report(
      `${name}: ${number(small[i])} and ${number(large[i])} ms, ${figure(`${name}, times slower`, large[i] / small[i])} times`,
    );
  await ledger.remove();
}

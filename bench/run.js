// npm run bench -- [SCENARIO...] [--postgres] [--rekor] [--runs N] [--scale FRACTION]. docs/performance.md gives the method.
import { cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { figures, number, quantile } from './harness.js';

const SCENARIOS = [
  'ingest',
  'writes',
  'reservations',
  'status',
  'latency',
  'mirror',
  'kit',
  'propagation',
  'verify',
  'alerts',
  'judging',
  'rejudging',
  'erasure',
  'pages',
  'growth',
  'overload',
  'approvals',
  'gateway',
];

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    postgres: { type: 'boolean' },
    rekor: { type: 'boolean' },
    runs: { type: 'string', default: '1' },
    scale: { type: 'string', default: '1' },
  },
});
const { TEST_POSTGRES_URL, TEST_KAFKA_BROKERS } = process.env;
if (positionals.some((name) => !SCENARIOS.includes(name)))
  throw new Error(`the scenarios are ${SCENARIOS.join(', ')}`);
if (!(Number(values.scale) > 0)) throw new Error('--scale takes a number above 0');
if (!/^[1-9]\d*$/.test(values.runs)) throw new Error('--runs takes a whole number above 0');
if (values.postgres && !TEST_POSTGRES_URL)
  throw new Error('--postgres needs TEST_POSTGRES_URL: see infra/services.sh');

const options = {
  scaled: (count) => Math.ceil(count * Number(values.scale)),
  postgres: values.postgres && TEST_POSTGRES_URL,
  rekor: values.rekor,
  runs: Number(values.runs),
  kafka: TEST_KAFKA_BROKERS,
};
console.log(
  `${cpus().length} × ${cpus()[0].model}, Node.js ${process.version}, ${values.postgres ? 'Postgres' : 'SQLite'}`,
);
for (const name of positionals.length > 0 ? positionals : SCENARIOS) {
  console.log(name);
  const module = await import(`./scenarios/${name}.js`);
  // A scenario whose set-up is long does it once, and makes all the runs itself.
  for (let run = 0; run < (module.makesAllRuns ? 1 : options.runs); run++) await module[name](options);
  for (const [label, each] of [...figures].filter(([, each]) => each.length > 1))
    console.log(
      `  Median of ${each.length}: ${label}: ${number(quantile(each, 0.5))} (${number(Math.min(...each))}–${number(Math.max(...each))})`,
    );
  figures.clear();
}

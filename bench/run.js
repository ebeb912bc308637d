// npm run bench -- [SCENARIO...] [--postgres] [--scale FRACTION]. docs/performance.md gives the method.
import { cpus } from 'node:os';
import { parseArgs } from 'node:util';

const SCENARIOS = ['ingest', 'writes', 'status', 'mirror', 'propagation', 'verify', 'growth', 'overload'];

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { postgres: { type: 'boolean' }, scale: { type: 'string', default: '1' } },
});
const { TEST_POSTGRES_URL, TEST_KAFKA_BROKERS } = process.env;
if (positionals.some((name) => !SCENARIOS.includes(name)))
  throw new Error(`the scenarios are ${SCENARIOS.join(', ')}`);
if (!(Number(values.scale) > 0)) throw new Error('--scale takes a number above 0');
if (values.postgres && !TEST_POSTGRES_URL)
  throw new Error('--postgres needs TEST_POSTGRES_URL: see infra/services.sh');

const options = {
  scaled: (count) => Math.ceil(count * Number(values.scale)),
  postgres: values.postgres && TEST_POSTGRES_URL,
  kafka: TEST_KAFKA_BROKERS,
};
console.log(
  `${cpus().length} × ${cpus()[0].model}, Node.js ${process.version}, ${values.postgres ? 'Postgres' : 'SQLite'}`,
);
for (const name of positionals.length > 0 ? positionals : SCENARIOS) {
  console.log(name);
  await (await import(`./scenarios/${name}.js`))[name](options);
}

// npm run bench [-- COUNT]. docs/performance.md gives the method.
import { createWriteStream, mkdtempSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { describeLedger, LedgerClient } from '#client';
import { allCoreVerifyRate, bareFastifyRate } from './baselines.js';
import { BIN, requestRate, run, start, timed } from './harness.js';
import { actions, chains, keys } from './workload.js';

const count = Number(process.argv[2] ?? 100_000);
const chainCount = Math.ceil(count / 3);
const folder = mkdtempSync(join(tmpdir(), 'hacp-ledger-bench-'));
process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
const [data, token] = [join(folder, 'data'), crypto.randomUUID()];

const report = (work, rate, baseline) =>
  console.log(`${work}: ${Math.round(rate)}/s, ${(rate / baseline).toFixed(2)} of ${Math.round(baseline)}/s`);
console.log(`${cpus().length} × ${cpus()[0].model}, Node.js ${process.version}`);

const server = await start(
  [...(process.env.BENCH_NODE_FLAGS?.split(' ') ?? []), BIN, 'serve', '--port', '0', '--data', data],
  { LEDGER_ADMIN_TOKEN: token, LEDGER_LOG_LEVEL: 'warn' },
);
const { verifierKey } = await describeLedger(server);
const ledger = new LedgerClient({ url: server.url, token, verifierKey, timeoutMs: 600_000 });
for (const key of keys) await ledger.registerKey(key);

let rawBytes = 0;
async function ingest(records) {
  const lines = records.map((record) => JSON.stringify(record));
  rawBytes += lines.reduce((sum, line) => sum + line.length + 1, 0);
  return timed(async () => {
    for (let i = 0; i < lines.length; i += 100_000) {
      const refused = (await ledger.recordLines(lines.slice(i, i + 100_000))).find(
        ({ result }) => result !== 'recorded',
      );
      if (refused) throw new Error(JSON.stringify(refused));
    }
  });
}

const { envelopes, receipts } = await actions(count, Math.min(chainCount, 500));
const verifyRate = await allCoreVerifyRate();
report(
  `NDJSON ingestion of ${count} Receipts, against all-core verifying`,
  count / (await ingest(receipts)),
  verifyRate,
);

await ingest([...envelopes, ...(await chains(chainCount))]);
const script = join(folder, 'status.lua');
writeFileSync(
  script,
  `request = function() return wrk.format("GET", "/v1/status/leaf-" .. math.random(0, ${chainCount - 1})) end`,
);
const statusRate = await requestRate(
  server.url,
  '-s',
  script,
  '-H',
  `Authorization: Bearer ${(await ledger.createToken({ name: 'bench', roles: ['status'] })).token}`,
);
report(
  `Signed status among ${3 * chainCount} Mandates, against a bare Fastify route`,
  statusRate,
  await bareFastifyRate(),
);

const bundle = join(folder, 'bundle.ndjson');
console.log(
  `Export of the Receipts' bundle: ${(await timed(() => pipeline(ledger.bundle({ kind: 'receipt' }), createWriteStream(bundle)))).toFixed(1)} s`,
);
const [, memory] = /resident_memory_bytes (\d+)/.exec(
  await ledger.transport.send('metrics', {}, (response) => response.text()),
);
await server.stop();
const disk = readdirSync(data).reduce((sum, name) => sum + statSync(join(data, name)).size, 0);
console.log(
  `Server memory at the end: ${Math.round(memory / 1e6)} MB. Disk: ${(disk / rawBytes).toFixed(2)} times the raw NDJSON`,
);

let output;
const seconds = await timed(
  async () =>
    (output = await run(process.execPath, [BIN, 'verify', bundle, '--key', verifierKey, '--json'], {
      maxBuffer: 2 ** 30,
    })),
);
const { counts, replayed } = JSON.parse(output.stdout).summary;
if (replayed !== count) throw new Error(`only ${replayed} ALLOWs were replayed`);
// Each Decision and Mandate has a signed status as well as its own signature.
const signatures = counts.receipt + counts['action-envelope'] + 2 * (counts.decision + counts.mandate);
report(`Offline verify, in signatures, against all-core verifying`, signatures / seconds, verifyRate);

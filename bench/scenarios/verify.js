import { createWriteStream } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { newFolder, number, report, reportRate, run, timed } from '../harness.js';
import { BIN, bytesOf, Ledger, NODE_FLAGS } from '../ledger.js';
import { allCoreVerifyRate } from '../verify-rate.js';
import { workload } from '../workload.js';

export async function verify({ scaled, postgres }) {
  const ledger = await Ledger.start({ postgres });
  await ledger.ingest([...(await workload('chains', 500)), ...(await workload('actions', scaled(100_000)))]);
  const bundle = join(newFolder(), 'bundle.ndjson');
  const exporting = await timed(() =>
    pipeline(ledger.client.bundle({ kind: 'receipt' }), createWriteStream(bundle)),
  );
  await ledger.remove();
  report(`Export: ${number(bytesOf([bundle]) / 1e6)} MB in ${number(exporting)} s`);

  const baseline = await allCoreVerifyRate();
  const args = [...NODE_FLAGS, BIN, 'verify', bundle, '--key', ledger.verifierKey, '--json'];
  let output;
  const seconds = await timed(
    async () => (output = await run(process.execPath, args, { maxBuffer: 2 ** 30 })),
  );
  const { counts, replayed } = JSON.parse(output.stdout).summary;
  if (replayed !== counts.receipt) throw new Error(`only ${replayed} ALLOWs were replayed`);
  // Each Decision and Mandate has a signed status as well as its own signature.
  const signatures = counts.receipt + counts['action-envelope'] + 2 * (counts.decision + counts.mandate);
  reportRate(
    `Verify ${counts.receipt} Receipts in ${number(seconds)} s, signatures`,
    signatures / seconds,
    baseline,
    'all-core verifying',
  );
}

import { createWriteStream } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { figure, newFolder, number, report, reportRate, run, timed } from '../harness.js';
import { BIN, bytesOf, Ledger, NODE_FLAGS } from '../ledger.js';
import { allCoreVerifyRate } from '../verify-rate.js';
import { workload } from '../workload.js';

const PEAK_MEMORY = new URL('../verify-peak-memory.js', import.meta.url).href;

export const makesAllRuns = true;

/** The command's rate on a bundle of Receipts, and its memory on that and on a tenth of it. */
export async function verify({ scaled, postgres, runs }) {
  const ledger = await Ledger.start({ postgres });
  const actions = await workload('actions', scaled(100_000));
  const tenth = Math.ceil(actions.length / 10);
  await ledger.ingest([...(await workload('chains', 500)), ...actions.slice(0, tenth)]);
  const smallBundle = await exportFrom(ledger);
  await ledger.ingest(actions.slice(tenth));
  const largeBundle = await exportFrom(ledger);
  await ledger.remove();
  for (let run = 0; run < runs; run++) await measure(smallBundle, largeBundle, ledger);
}

async function measure(smallBundle, largeBundle, ledger) {
  const small = await verifyFile(smallBundle, ledger.verifierKey);
  const baseline = await allCoreVerifyRate();
  const large = await verifyFile(largeBundle, ledger.verifierKey);
  reportRate(
    `Verify ${large.receipts} Receipts in ${number(large.seconds)} s, signatures`,
    large.signatures / large.seconds,
    baseline,
    'all-core verifying',
  );
  report(
    `Peak memory: ${number(large.megabytes)} MB = ${figure('Peak memory, times that for a tenth', large.megabytes / small.megabytes)} × that for ${small.receipts} Receipts (${number(small.megabytes)} MB)`,
  );
}

async function exportFrom(ledger) {
  const bundle = join(newFolder(), 'bundle.ndjson');
  const seconds = await timed(() =>
    pipeline(ledger.client.bundle({ kind: 'receipt' }), createWriteStream(bundle)),
  );
  report(`Export: ${number(bytesOf([bundle]) / 1e6)} MB in ${number(seconds)} s`);
  return bundle;
}

async function verifyFile(bundle, verifierKey) {
  const args = [
    ...NODE_FLAGS,
    '--import',
    PEAK_MEMORY,
    BIN,
    'verify',
    bundle,
    '--key',
    verifierKey,
    '--json',
  ];
  let output;
  const seconds = await timed(
    async () => (output = await run(process.execPath, args, { maxBuffer: 2 ** 30 })),
  );
  const { counts, replayed } = JSON.parse(output.stdout).summary;
  if (replayed !== counts.receipt) throw new Error(`only ${replayed} ALLOWs were replayed`);
  return {
    seconds,
    receipts: counts.receipt,
    // Each Decision and Mandate has a signed status as well as its own signature.
    signatures: counts.receipt + counts['action-envelope'] + 2 * (counts.decision + counts.mandate),
    megabytes: (/peak KiB: (\d+)/.exec(output.stderr)[1] * 1024) / 1e6,
  };
}

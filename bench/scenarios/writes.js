import { setTimeout as sleep } from 'node:timers/promises';
import { figure, number, report } from '../harness.js';
import { Ledger } from '../ledger.js';
import { rekorEntries, startRekor } from '../rekor.js';
import { buildTessera, startTessera, tesseraEntries } from '../tessera.js';
import { PART, workload } from '../workload.js';
import { postEach, wrk } from '../wrk.js';

const [WARM_UP_SECONDS, SECONDS] = [3, 6];
/** The entries last for this many writes a second. A server that takes more fails the run. */
const SUPPLY_RATE = 12_000;

/**
 * Tessera publishes a checkpoint when a batch is written at least 100 ms after the last checkpoint. A batch that is written
 * sooner restarts its 100 ms timer, so small, quick batches are slower. It is fastest with one batch for each
 * checkpoint, finishing just after the 100 ms. The best age depends on the disk, so two are tried.
 */
const TESSERA_TUNINGS = ['93ms', '98ms'].map((age) => ({
  'batch-age': age,
  'batch-size': 1024,
  'poll-period': '1ms',
}));

/** Single writes, each answered with an inclusion proof, beside a server on Tessera and, with `rekor`, beside Rekor v2. */
export async function writes({ postgres, rekor = false, connectionCounts = [1, 64, 512] }) {
  const [warmUpParts, parts] = [WARM_UP_SECONDS, SECONDS].map((seconds) =>
    Math.ceil((seconds * SUPPLY_RATE) / PART),
  );
  const receipts = await workload('receipts', (warmUpParts + parts) * PART);
  const forLedger = [receipts.slice(0, warmUpParts), receipts.slice(warmUpParts)];
  const forTessera = [tesseraEntries(forLedger[1])];
  const forRekor = rekor && [warmUpParts, parts].map((count) => [rekorEntries(count * PART)]);
  await buildTessera();

  for (const connections of connectionCounts) {
    const ours = await measureLedger(connections, forLedger, postgres);
    report(`${connections} connections: ${describe(ours)}`);
    const tessera = [];
    for (const tuning of TESSERA_TUNINGS) tessera.push(await measureTessera(connections, forTessera, tuning));
    const [fastest] = tessera.toSorted((a, b) => b.rate - a.rate);
    compare(ours, fastest, `Tessera at ${connections}`);
    // Rekor's shortest batch age is not always its fastest.
    for (const batchAge of rekor ? ['1ms', '20ms'] : [])
      compare(
        ours,
        await measureRekor(connections, forRekor, batchAge),
        `Rekor (${batchAge}) at ${connections}`,
      );
  }
}

async function measureLedger(connections, [warmUp, files], postgres) {
  const ledger = await Ledger.start({ postgres });
  const [url, load] = [`${ledger.url}/v1/records`, { connections, token: ledger.token }];
  await wrk(url, { ...load, lua: postEach(warmUp), seconds: WARM_UP_SECONDS });
  return wrk(url, { ...load, lua: postEach(files), seconds: SECONDS }).finally(() => ledger.remove());
}

/** It needs no warm-up, since Go is compiled ahead of time. */
async function measureTessera(connections, files, tuning) {
  const { url, stop } = await startTessera(tuning);
  const result = await wrk(url, { connections, lua: postEach(files), seconds: SECONDS }).finally(stop);
  return { ...result, name: `Tessera with a batch age of ${tuning['batch-age']}` };
}

async function measureRekor(connections, [warmUp, files], batchAge) {
  const { url, stop } = await startRekor(batchAge);
  await wrk(url, { connections, lua: postEach(warmUp), seconds: WARM_UP_SECONDS });
  // Rekor refuses writes for up to a second after a client hangs up on one.
  await sleep(2000);
  const result = await wrk(url, { connections, lua: postEach(files), seconds: SECONDS }).finally(stop);
  return { ...result, name: `Rekor with a batch age of ${batchAge}` };
}

const describe = ({ rate, medianMs }) => `${number(rate)}/s, median ${number(medianMs)} ms`;

function compare(ours, peer, label) {
  figure(`${label}: our rate`, ours.rate);
  figure(`${label}: our median, ms`, ours.medianMs);
  figure(`${label}: its rate`, peer.rate);
  figure(`${label}: its median, ms`, peer.medianMs);
  const ratios = `${figure(`${label}: ratio of rates`, ours.rate / peer.rate)} × its rate, ${figure(`${label}: ratio of medians`, ours.medianMs / peer.medianMs)} × its median`;
  report(`  ${ratios}: ${peer.name} (${describe(peer)})`);
}

import { RevocationMirror, WatchedChain } from '#client';
import { figure, number, report, reportRate, timed } from '../harness.js';
import { Ledger } from '../ledger.js';
import { chain, workload } from '../workload.js';
import { statusRate } from './status.js';

const CHAINS = 10_000;

export const makesAllRuns = true;

function heldMegabytes() {
  // Dead typed arrays are released in the background, and only the next collection counts their memory as free.
  globalThis.gc();
  globalThis.gc();
  const { heapUsed, external } = process.memoryUsage();
  return (heapUsed + external) / 1e6;
}

/** A mirror of a real ledger's feed, in this process. One in a hundred of the chains that it is asked about is revoked. */
export async function mirror({ scaled, postgres, runs }) {
  const count = scaled(1_000_000);
  const ledger = await Ledger.start({ postgres });
  await ledger.ingest(await workload('chains', CHAINS));
  const baseline = await statusRate(ledger, CHAINS);
  await ledger.ingest(await workload('revocations', count));

  const held = [];
  for (let n = 0; n < CHAINS; n++) {
    const [decision, ...mandates] = await chain(n % 100 === 0 ? n : `live-${n}`);
    held.push({ decision, mandates });
  }
  let copy;
  for (let n = 0; n < runs; n++) {
    await copy?.stop();
    copy = undefined;
    const before = heldMegabytes();
    copy = new RevocationMirror(ledger);
    const seconds = figure('Seconds to open', await timed(() => copy.start().ready(600_000)));
    report(
      `${number(copy.count)} revocations: open after ${seconds} s, holding ${figure('MB held', heldMegabytes() - before)} MB`,
    );
  }

  for (const [name, chains, rounds] of [
    ['prepared chains', held.map((records) => new WatchedChain(records)), 100],
    ['plain records', held, 2],
  ]) {
    let revoked = 0;
    const seconds = await timed(() => {
      for (let round = 0; round < rounds; round++)
        for (const each of chains) revoked += Number(copy.check(each).status === 'REVOKED');
    });
    if (revoked !== (rounds * CHAINS) / 100) throw new Error(`${revoked} look-ups found a revocation`);
    reportRate(`Look-ups of ${name}`, (rounds * CHAINS) / seconds, baseline, 'the status route');
  }
  await copy.stop();
  await ledger.remove();
}

import { setTimeout as sleep } from 'node:timers/promises';
import { number, report } from '../harness.js';
import { Ledger } from '../ledger.js';
import { rekorEntries, startRekor } from '../rekor.js';
import { PART, workload } from '../workload.js';
import { postEach, wrk } from '../wrk.js';

/** More than either server takes in one run. */
const SUPPLY = 60_000;

/** Single writes, each answered with an inclusion proof, beside Rekor v2. */
export async function writes({ postgres }) {
  const receipts = await workload('receipts', 2 * SUPPLY);
  const ours = [receipts.slice(0, SUPPLY / PART), receipts.slice(SUPPLY / PART)];
  const theirs = [[rekorEntries(SUPPLY)], [rekorEntries(SUPPLY)]];
  const describe = ({ rate, medianMs }) => `${number(rate)}/s, median ${number(medianMs)} ms`;

  for (const connections of [1, 64, 512]) {
    const measure = async (url, [warmUp, files], token) => {
      await wrk(url, { connections, token, lua: postEach(warmUp) });
      // Rekor refuses writes for up to a second after a client hangs up on one.
      await sleep(2000);
      return wrk(url, { connections, token, lua: postEach(files), seconds: 10 });
    };
    const ledger = await Ledger.start({ postgres });
    const result = await measure(`${ledger.url}/v1/records`, ours, ledger.token);
    await ledger.remove();
    report(`${connections} connections: ${describe(result)}`);

    // Its shortest batch age is not always its fastest.
    for (const batchAge of ['1ms', '20ms']) {
      const rekor = await startRekor(batchAge);
      const baseline = await measure(rekor.url, theirs).finally(rekor.stop);
      const ratios = `${number(result.rate / baseline.rate)} × its rate, ${number(result.medianMs / baseline.medianMs)} × its median`;
      report(`  ${ratios}: Rekor with a batch age of ${batchAge} (${describe(baseline)})`);
    }
  }
}

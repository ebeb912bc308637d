import { figure, number, quantile, report } from '../harness.js';
import { bytesOf, Ledger } from '../ledger.js';
import { PART, workload } from '../workload.js';
import { getRandom, steadyRate } from '../wrk.js';
import { statusRate } from './status.js';

const CHAINS_IN_PART = PART / 4;

/** One log, a tenth Decisions and Mandates and the rest Receipts, measured at a tenth of its size and in full. */
export async function growth({ scaled, postgres }) {
  const blocks = Math.max(2, scaled(20));
  const chains = await workload('chains', blocks * CHAINS_IN_PART);
  const receipts = await workload('receipts', blocks * 9 * PART);
  const ledger = await Ledger.start({ postgres });

  let done = 0;
  async function growTo(end) {
    let ingestion;
    for (; done < end; done++)
      ingestion = await ledger.ingest([chains[done], ...receipts.slice(9 * done, 9 * done + 9)]);
    const status = await statusRate(ledger, end * CHAINS_IN_PART);
    const proofs = await steadyRate(ledger.url, {
      token: ledger.token,
      lua: getRandom('/v1/records/leaf-', end * CHAINS_IN_PART),
    });
    const memory = ledger.peakMemory();
    const restart = quantile([await ledger.restart(), await ledger.restart(), await ledger.restart()], 0.5);
    const rates = `ingestion ${number(ingestion)}/s, status ${number(status)}/s, proofs ${number(proofs)}/s`;
    report(
      `At ${number(end * 10 * PART)} entries: ${rates}, restart ${number(restart)} s, peak memory ${number(memory)} MB`,
    );
    return { ingestion, status, proofs, restart };
  }
  const small = await growTo(Math.ceil(blocks / 10));
  const large = await growTo(blocks);
  const slower = `status ${figure('Status, times slower', small.status / large.status)}, proofs ${figure('Proofs, times slower', small.proofs / large.proofs)}, restart ${number(large.restart / small.restart)}`;
  report(
    `Ingestion keeps ${figure('Ingestion kept', large.ingestion / small.ingestion)} of its rate. Times slower: ${slower}`,
  );
  report(`Disk: ${number((await ledger.diskBytes()) / bytesOf([...chains, ...receipts]))} × the raw NDJSON`);
  await ledger.remove();
}

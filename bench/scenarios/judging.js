import { figure, number, report, timed } from '../harness.js';
import { Ledger } from '../ledger.js';
import { ACTIVE_CHAINS, PART, workload } from '../workload.js';

/** Bulk ingestion on a replica that judges the log, against one that does not. */
export async function judging({ scaled, postgres }) {
  const chains = await workload('chains', ACTIVE_CHAINS);
  for (const [name, files] of [
    ['Envelopes with their Receipts', await workload('actions', scaled(30_000))],
    ['Receipts alone, each a notice', await workload('receipts', scaled(60_000))],
  ]) {
    const seconds = {};
    for (const roles of ['ingest', 'all']) {
      const ledger = await Ledger.start({ postgres, env: { LEDGER_ROLES: roles } });
      const ingest = async (some) => {
        const indexed = await timed(() => ledger.send(some).then(() => ledger.caughtUp('search')));
        return {
          indexed,
          judged: roles === 'all' && indexed + (await timed(() => ledger.caughtUp('findings'))),
        };
      };
      await ingest(chains);
      seconds[roles] = await ingest(files);
      await ledger.remove();
    }
    const { ingest: off, all: on } = seconds;
    const kept = figure(`${name}, rate kept`, off.indexed / on.indexed);
    const keptInFull = figure(`${name}, rate kept until all is judged`, off.indexed / on.judged);
    report(
      `${name}: ${number((files.length * PART) / off.indexed)} records/s without findings. With them ${kept} of that, or ${keptInFull} until all is judged`,
    );
  }
}

import { figure, number, report, reportRate } from '../harness.js';
import { Ledger } from '../ledger.js';
import { budgetedChain, freshWorkload, PART, workload } from '../workload.js';
import { postEach, wrk } from '../wrk.js';

const [WARM_UP_SECONDS, SECONDS] = [2, 5];
/** The requests last for this many a second. A server that takes more fails the run. */
const SUPPLY_RATE = 12_000;

/** Reservations against one total, beside single writes on the same server: at first, and after 100,000 of them. */
export async function reservations({ postgres, scaled }) {
  const ledger = await Ledger.start({ postgres });
  const { keys, records } = await budgetedChain();
  for (const key of keys) await ledger.client.registerKey(key);
  for (const record of records) await ledger.client.record(record);
  const uses = async () => (await ledger.client.usage(records[0].id)).used.uses;

  const post = async (path, files, connections, seconds) => {
    // The background work that one run leaves would otherwise slow the next.
    for (const what of ['search', 'findings']) await ledger.caughtUp(what);
    return wrk(`${ledger.url}/v1/${path}`, {
      connections,
      seconds,
      token: ledger.token,
      lua: postEach(files),
    });
  };
  let written = 0;
  const write = async (connections, seconds) => {
    const from = written / PART;
    written += PART * Math.ceil((seconds * SUPPLY_RATE) / PART);
    return post('records', (await workload('receipts', written)).slice(from), connections, seconds);
  };
  const reserve = async (connections, seconds) => {
    const supply = (seconds * SUPPLY_RATE) / (connections === 1 ? 6 : 1.5);
    const before = await uses();
    const result = await post(
      'reservations',
      await freshWorkload('reservations', supply),
      connections,
      seconds,
    );
    if ((await uses()) - before < result.answers) throw new Error('some reservations were not counted');
    return result;
  };
  async function compare(label) {
    const [writes, reserved] = [await write(64, SECONDS), await reserve(64, SECONDS)];
    reportRate(`Reservations at 64 connections, ${label}`, reserved.rate, writes.rate, 'single writes');
    return reserved.rate;
  }

  await write(64, WARM_UP_SECONDS);
  await reserve(64, WARM_UP_SECONDS);
  const [oneWrite, one] = [await write(1, WARM_UP_SECONDS), await reserve(1, WARM_UP_SECONDS)];
  report(
    `One connection: median ${figure('A reservation, ms', one.medianMs)} ms, and ${figure('A write, ms', oneWrite.medianMs)} ms for a write`,
  );
  const first = await compare('at first');
  while ((await uses()) < scaled(100_000)) await reserve(64, SECONDS);
  const count = await uses();
  const later = await compare('later');
  report(
    `After ${number(count)} reservations: ${figure('Later rate, ratio', later / first)} × the first rate`,
  );
  await ledger.remove();
}

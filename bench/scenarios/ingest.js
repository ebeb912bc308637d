import { reportRate } from '../harness.js';
import { Ledger } from '../ledger.js';
import { allCoreVerifyRate } from '../verify-rate.js';
import { workload } from '../workload.js';

export async function ingest({ scaled, postgres }) {
  const files = await workload('receipts', scaled(100_000));
  const ledger = await Ledger.start({ postgres });
  const baseline = await allCoreVerifyRate();
  reportRate('Receipts as NDJSON', await ledger.ingest(files), baseline, 'all-core verifying');
  await ledger.remove();
}

import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ActionSheet } from '#evidence';
import { counted } from '#plural';
import { saveBundle } from '../commands/export.js';
import { table } from '../output.js';
import { verdictOf } from '../report-text.js';
import { sheetCsv, totalRows } from '../sheet-formats.js';
import { IN_PARALLEL } from '../signature-pool.js';
import { verifyFile } from '../verify-file.js';
import { ALICE, type Running } from './servers.js';
import { step, type Step } from './step.js';

/** Exported before the careless supplier acts. */
export const CLEAN_BUNDLE = 'bundle.ndjson';
export const QUARTER_BUNDLE = 'quarter.ndjson';

/** Receipts and outcomes reach the ledger through each supplier's outbox, a moment after its answer. */
export async function untilLogged(
  { ledger }: Running,
  counts: { receipt: number; outcome: number },
  signal: AbortSignal,
): Promise<void> {
  for (const kind of ['receipt', 'outcome'] as const)
    while ((await ledger.search({ kind })).items.length < counts[kind])
      await sleep(50, undefined, { signal });
}

async function exported({ ledger, folder }: Running, name: string): Promise<string> {
  const file = join(folder, name);
  await saveBundle(ledger, { principal: ALICE, disclose: 'true' }, file);
  return file;
}

export async function auditSoFar(running: Running): Promise<Step> {
  const report = await verifyFile(await exported(running, CLEAN_BUNDLE), running.verifierKey, IN_PARALLEL);
  const [tie] = report.authentic ? report.summary.confirmations : [];
  if (!tie) throw new Error(`the bundle does not tie the Decision to its confirmation. ${verdictOf(report)}`);
  return step(
    "Anyone with the ledger's public key can check all this offline.",
    verdictOf(report),
    `The Decision is tied to its confirmation: Co-Op entry ${tie.confirmationIndex} holds the terms that she saw, and entry ${tie.approvalIndex} her approval.`,
  );
}

export async function* auditQuarter(running: Running): AsyncGenerator<Step> {
  const { folder, verifierKey } = running;
  const file = await exported(running, QUARTER_BUNDLE);
  const observer = new ActionSheet();
  const report = await verifyFile(file, verifierKey, IN_PARALLEL, { observer });
  if (!report.authentic) throw new Error(`the demo did not go as it should. ${verdictOf(report)}`);
  const sheet = observer.finish(report.findings, report.summary.query);
  await writeFile(join(folder, 'quarter.csv'), sheetCsv(sheet));
  yield step(
    "An auditor exports everything done in Alice's name, checks it offline, and hands finance a spreadsheet.",
    verdictOf(report),
    `quarter.csv has ${counted(sheet.rows.length, 'row')}:`,
    ...table(totalRows(sheet)),
  );

  const edited = join(folder, 'edited.ndjson');
  await writeFile(edited, (await readFile(file, 'utf8')).replace('Order 20 laptops.', 'Order 90 laptops.'));
  const forged = await verifyFile(edited, verifierKey, IN_PARALLEL);
  if (forged.authentic) throw new Error('the demo did not go as it should: an edited bundle was accepted');
  yield step('Someone changes 20 laptops to 90 in a copy.', verdictOf(forged));
}

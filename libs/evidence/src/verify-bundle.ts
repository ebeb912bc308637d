import { isOutage, Refusal } from '#hacp';
import { fails } from '#rules';
import { TlogError } from '#tlog';
import { BundleAudit, type BundleListener } from './bundle-audit.js';
import { checkOpening } from './bundle-checkpoint.js';
import { SourceFailed, Uncheckable } from './bundle-file.js';
import { BundleHoldings } from './bundle-holdings.js';
import { BundleLines, checkKeyAgainst, trustForPart } from './bundle-pair.js';
import { BundleReader } from './bundle-reader.js';
import type { BundleOptions, BundleReport, Fault } from './bundle-report.js';
import { BundleRotations } from './bundle-rotations.js';
import { lacksErased } from './erasure-words.js';
import { PendingChecks } from './pending-checks.js';
import { ReadAhead } from './read-ahead.js';
import type { Trust } from './statement.js';
import { WholeLogComparison } from './whole-log-comparison.js';

/**
 * Checks a bundle, plain or gzipped, as a stream and without any network, and replays each ALLOW in it. If `source`
 * fails, that error is thrown: an outage says nothing about the bundle.
 *
 * @example
 * const trust = { keys: [parseVerifierKey(pinned)], verify: verifySignature };
 * const report = await verifyBundle(createReadStream('audit.ndjson'), trust);
 */
export async function verifyBundle(
  source: AsyncIterable<Uint8Array>,
  trust: Trust,
  options: BundleOptions = {},
): Promise<BundleReport> {
  const { against, offload } = options;
  const lines = new BundleLines(() => source);
  if (!against) return verifyOne(lines, trust, options);

  const wholeLines = new BundleLines(against);
  try {
    const holdings = new BundleHoldings();
    const report = await verifyOne(lines, await trustForPart(lines, wholeLines, trust), options, holdings);
    if (!report.authentic) return report;
    const comparison = new WholeLogComparison(report.summary, holdings);
    // The other options are about the first bundle: the whole log has parties and Receipts that the caller never listed.
    const whole = await verifyOne(wholeLines, trust, { offload }, comparison);
    if (!whole.authentic) return notAuthentic(inWholeLog(whole.error));
    const fault =
      (await checkKeyAgainst(report.summary, whole.summary, trust).catch((error: unknown) =>
        faultOf({ error }),
      )) ?? comparison.faultGiven(whole.summary);
    if (fault) return notAuthentic(fault);
    const { size, checkpoint } = whole.summary;
    report.summary.checks.against = { size, checkpoint, erased: comparison.erasures.uncompared() };
    return { ...report, passed: report.passed && !(options.strict && lacksErased(report.summary)) };
  } finally {
    await wholeLines.close();
  }
}

async function verifyOne(
  lines: BundleLines,
  trust: Trust,
  options: BundleOptions,
  listener?: BundleListener,
): Promise<BundleReport> {
  const checks = new PendingChecks();
  try {
    return await verifySteps(lines, trust, options, checks, listener);
  } catch (error) {
    return notAuthentic(faultOf(await checks.firstFailure(error)));
  } finally {
    await lines.close();
  }
}

async function verifySteps(
  lines: BundleLines,
  trust: Trust,
  options: BundleOptions,
  checks: PendingChecks,
  listener?: BundleListener,
): Promise<BundleReport> {
  // 1. The first line is a checkpoint that a pinned key has signed, or a key that follows from one.
  const { batches } = lines.open();
  const first = await lines.open().first;
  checks.line = first?.number;
  const opening = await checkOpening(first, trust, options);

  // 2. Each further line is proved against that checkpoint, and shown to the audit.
  const rotations = new BundleRotations(opening.checkpoint, opening.rotations, opening.history);
  const audit = new BundleAudit(trust.verify, options, checks, rotations, listener);
  const reader = new BundleReader(opening, trust.verify, audit, checks);
  await reader.readAll(new ReadAhead(opening.checkpoint, trust.verify, options).linesOf(batches));

  // 3. The last line is the ledger's signature over all the others.
  const statement = reader.checkClosing();
  await rotations.checkClosing(statement, trust.verify);

  // 4. The audit checks that the lines cover the signed query, and gives its findings.
  const { findings, summary } = audit.finish(opening.checkpoint, statement);
  const judgedAll = summary.actions.total > 0 && summary.actions.unjudged === 0 && !lacksErased(summary);
  const passed =
    !summary.erased?.violations &&
    !findings.some((each) => fails(each, options.strict)) &&
    (judgedAll || !options.strict);
  return { authentic: true, passed, findings, summary: { ...summary, witnesses: opening.witnesses } };
}

const notAuthentic = (error: Fault): BundleReport => ({
  authentic: false,
  passed: false,
  findings: [],
  error,
});

/** A report's `line` is always one of the first bundle's, so the whole log's goes into the message. */
const inWholeLog = ({ line, message, ...fault }: Fault): Fault => ({
  ...fault,
  message: `in the whole log${line === undefined ? '' : `, line ${line}`}: ${message}`,
});

/** Turns an error into the report's fault. One that is not about the bundle, such as a failed read, is thrown again. */
function faultOf({ error, line }: { error: unknown; line?: number }): Fault {
  if (error instanceof SourceFailed) throw error.cause;
  if (error instanceof TlogError)
    return { code: error.code, message: `the checkpoint is refused: ${error.message}`, line };
  if (!(error instanceof Refusal) || isOutage(error)) throw error;
  const fault = { code: error.code, message: error.message, line };
  return error instanceof Uncheckable || error.code === 'FORMAT_TOO_NEW'
    ? { ...fault, unchecked: true }
    : fault;
}

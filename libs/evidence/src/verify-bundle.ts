import { Refusal } from '#hacp';
import { fails } from '#rules';
import { TlogError } from '#tlog';
import { BundleAudit } from './bundle-audit.js';
import { linesOfBundle, SourceFailed, Uncheckable } from './bundle-file.js';
import { BundleReader } from './bundle-reader.js';
import type { BundleOptions, BundleReport, Fault } from './bundle-report.js';
import { PendingChecks } from './pending-checks.js';
import type { Trust } from './statement.js';

/**
 * Checks a bundle, plain or gzipped, as a stream and without any network, and replays each ALLOW in it. If `source`
 * fails, that error is thrown: an outage is no verdict.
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
  const checks = new PendingChecks();
  const audit = new BundleAudit(trust.verify, options, checks);
  const reader = new BundleReader(trust, options, audit, checks);
  try {
    for await (const lines of linesOfBundle(source)) {
      for (const line of lines) {
        checks.line = line.number;
        const reading = reader.read(line);
        if (reading) await reading;
        if (checks.isFull) await checks.settle();
      }
    }
    await checks.settle(Infinity);
    checks.line = undefined;
    const { checkpoint, statement, witnesses } = reader.finish();
    const { findings, summary } = audit.finish(checkpoint, statement);
    const passed = !findings.some((each) => fails(each, options.strict));
    return { authentic: true, passed, findings, summary: { ...summary, witnesses } };
  } catch (error) {
    return {
      authentic: false,
      passed: false,
      findings: [],
      error: faultOf(await checks.firstFailure(error)),
    };
  }
}

/** Errors that are no verdict are thrown again. */
function faultOf({ error, line }: { error: unknown; line?: number }): Fault {
  if (error instanceof SourceFailed) throw error.cause;
  if (error instanceof TlogError)
    return { code: error.code, message: `the checkpoint is refused: ${error.message}`, line };
  if (!(error instanceof Refusal)) throw error;
  const fault = { code: error.code, message: error.message, line };
  return error instanceof Uncheckable || error.code === 'FORMAT_TOO_NEW'
    ? { ...fault, unchecked: true }
    : fault;
}

import { LedgerError, type LedgerClient } from '#client';
import type { BundleObserver, BundleQuery, BundleReport, BundleSummary } from '#evidence';
import { Refusal, sameJson } from '#hacp';
import { checkBundle, type Progress } from './check-bundle.js';
import { signaturePool } from './signature-pool.js';

/** A page checks this many lines of a bundle unasked, which takes some seconds. */
export const MAX_LINES = 3000;

export class TooLarge extends Error {}

export interface Task extends Progress {
  maxLines: number;
}

export const verifyOnWorkers = signaturePool('console/worker.js');

const NEWLINE = 10;

/** Gives a bundle only if it is whole, authentic and the answer to this query. */
export async function fetchBundle(
  ledger: LedgerClient,
  query: BundleQuery,
  task: Task,
  observer?: BundleObserver,
): Promise<{ file: Blob; report: BundleReport & { authentic: true } }> {
  const parts: Blob[] = [];
  let lines = 0;
  for await (const chunk of ledger.bundle(query)) {
    task.signal.throwIfAborted();
    for (let at = chunk.indexOf(NEWLINE); at >= 0; at = chunk.indexOf(NEWLINE, at + 1)) lines++;
    if (lines > task.maxLines) throw new TooLarge();
    parts.push(new Blob([chunk as Uint8Array<ArrayBuffer>]));
  }
  const file = new Blob(parts, { type: 'application/x-ndjson' });
  const report = await checkBundle(
    file,
    { ...ledger.trust, verify: verifyOnWorkers },
    { observer, current: true },
    task,
  );
  if (!report.authentic) {
    const { code, message, unchecked } = report.error;
    throw new Refusal(
      code,
      `the ledger's answer ${unchecked ? 'cannot be checked' : 'is not authentic'}: ${message}`,
    );
  }
  if (!sameJson(selectionOf(report.summary.query), selectionOf(query)))
    throw new Refusal('UNEXPECTED_ANSWER', "the ledger's answer is about another selection");
  return { file, report };
}

/** The same, with the content of the Co-Op entries if the token has the role for that. */
export const fetchDisclosed: typeof fetchBundle = (ledger, query, ...rest) =>
  fetchBundle(ledger, { ...query, disclose: 'true' }, ...rest).catch((error: unknown) => {
    if (error instanceof LedgerError && error.status === 403) return fetchBundle(ledger, query, ...rest);
    throw error;
  });

/** The ledger adds the token's parties, and the default clock, to the query that it signs. */
const selectionOf = ({ parties, clock = 'recorded', ...filters }: BundleSummary['query']) => ({
  ...filters,
  clock,
});

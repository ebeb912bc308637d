import { existsSync } from 'node:fs';
import type { Command } from 'commander';
import type { BundleObserver, BundleOptions, BundleReport } from '#evidence';
import { parseJson, parseRecord, Refusal, type Receipt } from '#hacp';
import { parseWitnessKey } from '#tlog';
import { about, openInput } from './input.js';
import { collect } from './option-rules.js';
import { EXIT, exitCodeOf, JSON_OPTION, warn, wrongCall, type OutputOptions } from './output.js';
import { readPublicKeys } from './public-keys.js';
import { recordTexts } from './record-file.js';
import { rotationStoreOf } from './rotation-file.js';
import { VERIFIER_KEYS_OPTION, verifierKeysOf } from './verifier-keys.js';
import { bytesOf, verifyFile, type Checker } from './verify-file.js';

// What `verify` and `actions` share: their options, the audit and the exit codes.

const OWNED_FORMS = '--trust takes a file from keygen or keys list --json, a hacp.json, or a DID document';

export interface AuditOptions extends OutputOptions {
  key?: string[];
  rotations?: string;
  witness?: string[];
  trust?: string[];
  expect?: string;
  grace?: string;
  strict?: boolean;
  wholeLog?: boolean;
  against?: string;
  csv?: boolean;
}

/** A subcommand that audits a bundle offline. */
export const auditCommand = (parent: Command, name: string): Command =>
  parent
    .command(name)
    .argument('<file>', 'a bundle, plain or gzipped, or - for standard input')
    .option(...VERIFIER_KEYS_OPTION)
    .option(
      '--rotations <file>',
      'where the rotations of that key are remembered, so that an ended key is refused (or LEDGER_ROTATIONS_FILE)',
    )
    .option('--witness <key>', "demand this witness's cosignature (repeatable)", collect)
    .option(
      '--trust <file>',
      "the parties' public keys, in place of the ledger's registry (repeatable)",
      collect,
    )
    .option('--expect <file>', "a receiver's own Receipts, to reconcile with the bundle")
    .option(
      '--grace <seconds>',
      'how long a receiver may take to learn of a revocation (default: the freshness window plus 60)',
    )
    .option('--strict', 'also fail on actions that came late or could not be judged, and if there are none')
    .option('--whole-log', 'refuse a bundle that covers less than the whole log')
    .option('--against <file>', 'prove that nothing is left out, from a later bundle of the whole log')
    .option(...JSON_OPTION)
    .addHelpText(
      'after',
      '\nExit codes: 0 authentic, no violation; 1 not authentic, or not a whole bundle; 2 wrong call; 3 authentic, with violations or failing --strict; 4 made by a later release.',
    );

export async function auditFile(
  file: string,
  options: AuditOptions,
  checker: Checker,
  observer?: BundleObserver,
): Promise<BundleReport> {
  if (options.rotations && !existsSync(options.rotations))
    warn(`hacp-ledger: warning: ${options.rotations} does not exist yet, so no earlier rotation is known`);
  return verifyFile(file, verifierKeysOf(options), checker, {
    ...(await bundleOptionsOf(file, options)),
    observer,
    rotations: rotationStoreOf(options.rotations),
  });
}

export const exitCodeFor = (report: BundleReport): number =>
  report.passed ? 0 : report.authentic ? EXIT.notClear : exitCodeOf(report.error.code);

/** A fault in any of these is a wrong call, and says nothing about the bundle. */
async function bundleOptionsOf(
  file: string,
  { grace, strict, wholeLog, against, witness, trust, expect }: AuditOptions,
): Promise<BundleOptions> {
  if ([file, against, expect, ...(trust ?? [])].filter((name) => name === '-').length > 1)
    throw wrongCall('only one file can be standard input');
  if (grace !== undefined && !/^\d{1,9}(\.\d+)?$/.test(grace))
    throw wrongCall('--grace takes a number of seconds');
  try {
    return {
      strict,
      wholeLog,
      against: against === undefined ? undefined : () => bytesOf(against, 'Comparing'),
      graceSeconds: grace === undefined ? undefined : Number(grace),
      witnesses: witness?.map(parseWitnessKey),
      partyKeys:
        trust && (await Promise.all(trust.map((keys) => readPublicKeys(keys, {}, OWNED_FORMS)))).flat(),
      expected: expect === undefined ? undefined : await receiptsIn(expect),
    };
  } catch (error) {
    throw wrongCall((error as Error).message);
  }
}

async function receiptsIn(file: string): Promise<Receipt[]> {
  const receipts: Receipt[] = [];
  for await (const values of recordTexts((await openInput(file)).chunks)) {
    for (const { line, text = '' } of values) {
      const record = about(`${file}:${line}`, () => parseRecord(parseJson(text)));
      if (record.type === 'receipt') receipts.push(record);
    }
  }
  if (receipts.length === 0) throw new Refusal('NO_RECORDS', `${file} holds no Receipt`);
  return receipts;
}

import { writeFile } from 'node:fs/promises';
import { basename, resolve } from 'node:path';
import { Option, type Command } from 'commander';
import { trustIn } from '#client';
import { verifyBundle, type BundleOptions, type BundleReport } from '#evidence';
import { parseJson, parseRecord, Refusal, type Receipt } from '#hacp';
import { parseWitnessKey } from '#tlog';
import { collect, verifierKeysOf, VERIFIER_KEYS_OPTION } from '../connect.js';
import { about, openInput } from '../input.js';
import { EXIT, exitCodeOf, JSON_OPTION, print, warn, wrongCall, type OutputOptions } from '../output.js';
import { Progress } from '../progress.js';
import { readPublicKeys } from '../public-keys.js';
import { recordTexts } from '../record-file.js';
import { reportCsv } from '../report-csv.js';
import { reportLines, verdictOf } from '../report-text.js';
import { precheckInParallel, verifySignatureInParallel } from '../signature-pool.js';

const OWNED_FORMS = '--trust takes a file from keygen or keys list --json, a hacp.json, or a DID document';

interface Options extends OutputOptions {
  key?: string[];
  witness?: string[];
  trust?: string[];
  expect?: string;
  grace?: string;
  strict?: boolean;
  wholeLog?: boolean;
  csv?: boolean;
  html?: string;
}

export function verify(program: Command): void {
  program
    .command('verify')
    .summary('check a bundle offline, and whether each action in it was allowed')
    .description('Check a bundle offline, trusting only the key that you give, and replay each ALLOW in it.')
    .argument('<file>', 'a bundle, plain or gzipped, or - for standard input')
    .option(...VERIFIER_KEYS_OPTION)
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
    .option('--strict', 'also fail on actions that came late, or could not be judged')
    .option('--whole-log', 'refuse a bundle that covers less than the whole log')
    .option('--html <file>', 'also write a self-contained, printable report')
    .option(...JSON_OPTION)
    .addOption(new Option('--csv', 'print the findings as CSV').conflicts('json'))
    .addHelpText(
      'after',
      '\nExit codes: 0 authentic, no violation; 1 not authentic, or not a whole bundle; 2 wrong call; 3 authentic, with violations; 4 made by a later release.',
    )
    .action(async (file: string, options: Options) => {
      const { html } = options;
      if (html !== undefined && resolve(html) === resolve(file))
        throw wrongCall('--html names the report to write, not the bundle');
      const observer = html === undefined ? undefined : new (await import('#view')).Dossier();
      const report = await verifyFile(file, verifierKeysOf(options), {
        ...(await bundleOptionsOf(options)),
        observer,
      });
      if (html !== undefined && observer) {
        const { reportHtml } = await import('../report-html.js');
        await writeFile(html, reportHtml(report, observer, basename(file))).catch(
          ({ code }: NodeJS.ErrnoException) => {
            throw wrongCall(`cannot write ${html}: ${code}`);
          },
        );
      }
      if (options.csv) {
        process.stdout.write(reportCsv(report));
        warn(verdictOf(report));
      } else {
        print(options, report, ...reportLines(report));
      }
      if (!report.passed) process.exitCode = report.authentic ? EXIT.notClear : exitCodeOf(report.error.code);
    });
}

export async function verifyFile(
  file: string,
  verifierKey: string | string[],
  options?: BundleOptions,
): Promise<BundleReport> {
  const trust = { ...trustIn(verifierKey), verify: verifySignatureInParallel };
  const { chunks, size } = await openInput(file);
  return verifyBundle(new Progress('Verifying', 'bytes').track(chunks, size), trust, {
    offload: precheckInParallel,
    ...options,
  });
}

/** A fault in any of these is a wrong call, and says nothing about the bundle. */
async function bundleOptionsOf({
  grace,
  strict,
  wholeLog,
  witness,
  trust,
  expect,
}: Options): Promise<BundleOptions> {
  if (grace !== undefined && !/^\d{1,9}(\.\d+)?$/.test(grace))
    throw wrongCall('--grace takes a number of seconds');
  try {
    return {
      strict,
      wholeLog,
      graceSeconds: grace === undefined ? undefined : Number(grace),
      witnesses: witness?.map(parseWitnessKey),
      partyKeys:
        trust && (await Promise.all(trust.map((file) => readPublicKeys(file, {}, OWNED_FORMS)))).flat(),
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

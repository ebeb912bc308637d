import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import type { LineResult } from '#client';
import { Refusal } from '#hacp';
import { counted } from '#plural';
import { clientCommand, connect, type ConnectOptions } from '../connect.js';
import { openInput, type Input } from '../input.js';
import type { JsonText } from '../json-values.js';
import { EXIT, print, warn, wrongCall } from '../output.js';
import { Progress } from '../progress.js';
import { recordTexts } from '../record-file.js';

const RECORDS_PER_REQUEST = 10_000;
const CHARACTERS_PER_REQUEST = 8_000_000;
const RETRIES = 3;

type Send = (lines: string[]) => Promise<LineResult[]>;

interface Tally {
  recorded: number;
  duplicate: number;
  rejected: number;
  entries?: (Pick<LineResult, 'line' | 'index' | 'digest'> & { file: string })[];
  rejections: (Pick<LineResult, 'id' | 'code' | 'detail'> & { file: string; line?: number })[];
}

export function submit(program: Command): void {
  clientCommand(program, 'submit')
    .summary('record HACP objects from files')
    .description(
      'Record HACP objects, outcomes and reviews. A file may hold one object, an array, one object on each line, or a receiver\'s {"receipt": …} replies. ' +
        'Each refused record is reported by line and cause, and makes the exit code 1. Running it again is safe.',
    )
    .argument('[file...]', 'files, or - for standard input (the default)')
    .option(
      '--session <id>',
      "the files hold this Co-Op session's HCP log entries; --json then gives each one's digest",
    )
    .action(async (files: string[], { session, ...options }: ConnectOptions & { session?: string }) => {
      if (files.length === 0 && process.stdin.isTTY) throw wrongCall('name a file, or pipe records in');
      const ledger = await connect(options);
      const tally: Tally = {
        recorded: 0,
        duplicate: 0,
        rejected: 0,
        rejections: [],
        entries: session === undefined ? undefined : [],
      };
      for (const file of files.length > 0 ? files : ['-']) {
        await submitFile(
          await openInput(file),
          (lines) => ledger.recordLines(lines, { session }),
          tally,
          options,
        );
      }
      const { recorded, duplicate, rejected } = tally;
      print(
        options,
        tally,
        `${counted(recorded, 'record')} recorded, ${duplicate} already in the log, ${rejected} refused`,
      );
      if (rejected > 0) process.exitCode = EXIT.failed;
    });
}

async function submitFile(input: Input, send: Send, tally: Tally, { json }: ConnectOptions): Promise<void> {
  const progress = new Progress('Submitting', 'bytes');
  const tell = (line: number | undefined, message: string) => {
    progress.clear();
    warn(`${input.name}${line === undefined ? '' : `:${line}`}: ${message}`);
  };
  const refuse = (
    line: number | undefined,
    { id, code, detail }: Tally['rejections'][number] | Partial<LineResult>,
  ) => {
    tally.rejected++;
    if (json) tally.rejections.push({ file: input.name, line, id, code, detail });
    else tell(line, `${code}: ${detail}`);
  };

  for await (const batch of batches(recordTexts(progress.track(input.chunks, input.size)))) {
    if (batch instanceof Refusal) return refuse(undefined, { code: batch.code, detail: batch.message });
    for (const result of await sendBatch(batch, send)) {
      if (result.result === 'rejected') refuse(result.line, result);
      else tally[result.result]++;
      if (json && result.digest)
        tally.entries?.push({
          file: input.name,
          line: result.line,
          index: result.index,
          digest: result.digest,
        });
      if (result.standing === 'pending')
        tell(result.line, 'note: this revocation takes effect once the chain that it names is recorded');
    }
  }
}

/** Groups a file's records into batches. An error in reading the file is yielded last, after the records before it. */
async function* batches(texts: AsyncIterable<JsonText[]>): AsyncGenerator<JsonText[] | Refusal> {
  let [batch, characters, total]: [JsonText[], number, number] = [[], 0, 0];
  let fault: Refusal | undefined;
  try {
    for await (const some of texts) {
      for (const value of some) {
        total++;
        characters += value.text?.length ?? 0;
        if (batch.push(value) < RECORDS_PER_REQUEST && characters < CHARACTERS_PER_REQUEST) continue;
        yield batch;
        [batch, characters] = [[], 0];
      }
    }
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    fault = error;
  }
  yield batch;
  if (fault ?? total === 0) yield fault ?? new Refusal('NO_RECORDS', 'the file holds no record');
}

/** Results by the file's own line numbers. Records that failed through no fault of their own are sent again. */
async function sendBatch(batch: JsonText[], send: Send, retries = RETRIES): Promise<LineResult[]> {
  const lines = batch.flatMap(({ text }) => text ?? []);
  const answers = (lines.length > 0 ? await send(lines) : []).values();
  const tooLarge = {
    result: 'rejected',
    code: 'TOO_LARGE',
    detail: 'the record is far over the size limit',
  } as const;
  const results = batch.map(({ line, text }): LineResult => ({
    ...(text === undefined ? tooLarge : (answers.next().value as LineResult)),
    line,
  }));

  const again = batch.filter((_, i) => results[i]?.retry);
  if (again.length === 0 || retries === 0) return results;
  await sleep(1000);
  const retried = (await sendBatch(again, send, retries - 1)).values();
  return results.map((result) => (result.retry ? (retried.next().value as LineResult) : result));
}

import { decodeUtf8, MAX_DEPTH, parseJson, Refusal } from '#hacp';
import { LIMITS } from '#rules';
import { gunzipIfPacked } from './gunzip.js';
import { splitLines, type Line } from './lines.js';

/** Room for the largest record, written again by a tool that escapes every character. */
const MAX_LINE_BYTES = 8 * LIMITS.coopEntryBytes;

/** A batch ends at whichever of these it reaches first. */
const BATCH = { lines: 64, bytes: 256 * 1024 };

/** The file is cut off, was saved in another form, or is not the bundle that was asked for. That is not the ledger's fault. */
export class Uncheckable extends Refusal {}

/** The disk or the network failed while the bundle was being read, so there is no verdict at all. */
export class SourceFailed extends Error {}

/** A bundle's lines in batches, from plain or gzipped bytes. The first line, the checkpoint, is a batch by itself. */
export async function* linesOfBundle(source: AsyncIterable<Uint8Array>): AsyncGenerator<Line[], void> {
  async function* chunks(): AsyncGenerator<Uint8Array> {
    try {
      yield* source;
    } catch (cause) {
      throw new SourceFailed('the bundle could not be read', { cause });
    }
  }
  let batch: Line[] = [];
  let bytes = 0;
  let isFirst = true;
  try {
    for await (const lines of splitLines(gunzipIfPacked(chunks()), MAX_LINE_BYTES)) {
      for (const line of lines) {
        batch.push(line);
        bytes += line.bytes?.length ?? Infinity;
        if (!isFirst && batch.length < BATCH.lines && bytes < BATCH.bytes) continue;
        yield batch;
        [batch, bytes, isFirst] = [[], 0, false];
      }
    }
  } catch (error) {
    if (batch.length > 0) yield batch;
    throw error instanceof Refusal ? new Uncheckable(error.code, error.message) : error;
  }
  if (batch.length > 0) yield batch;
}

/** A line's JSON value, or why it has none. The fault is kept until the line's turn, since an earlier one may come first. */
export interface ParsedLine {
  number: number;
  value?: unknown;
  fault?: Refusal;
}

export function parseLine({ number, bytes }: Line): { line: ParsedLine; text: string } {
  try {
    if (!bytes) throw new Uncheckable('BUNDLE_MALFORMED', `the line is over ${MAX_LINE_BYTES} bytes`);
    const text = decodeUtf8(bytes);
    return { line: { number, value: parseJson(text, MAX_DEPTH + 3) }, text };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const fault =
      error.code === 'MALFORMED_JSON'
        ? new Uncheckable(error.code, `${error.message}. The file may be cut off. ${AS_EXPORTED}`)
        : error;
    return { line: { number, fault }, text: '' };
  }
}

export const AS_EXPORTED =
  'A bundle is UTF-8 text with one JSON object on each line, plain or gzipped. Copy the file again, or save it with export --out';

import { pipeline } from 'node:stream/promises';
import { Refusal, type AnyErrorCode } from '#hacp';

export const EXIT = { failed: 1, wrongCall: 2, notClear: 3, tooNew: 4 } as const;

const WRONG_CALLS: AnyErrorCode[] = [
  'WRONG_CALL',
  'BAD_SETTING',
  'BAD_URL',
  'BAD_TOKEN',
  'VERIFIER_KEY_MALFORMED',
  'CANNOT_READ',
];

export interface OutputOptions {
  json?: boolean;
}

export const JSON_OPTION = ['--json', 'print JSON'] as const;

export const wrongCall = (message: string): Refusal => new Refusal('WRONG_CALL', message);

/** Escapes control characters, so that text from a record cannot move the cursor, start a line or reorder other text. */
export const plain = (line: string): string =>
  line.replace(
    /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu,
    (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );

/** The same for JSON text of many lines. Those characters can stand only in its strings, where the escape means the same. */
export const plainJson = (json: string): string => json.split('\n').map(plain).join('\n');

/** Prints a stream of JSON lines. */
export async function printLines(chunks: AsyncIterable<Uint8Array>): Promise<void> {
  async function* escaped(): AsyncGenerator<string> {
    const decoder = new TextDecoder();
    for await (const chunk of chunks) yield plainJson(decoder.decode(chunk, { stream: true }));
  }
  await pipeline(escaped(), process.stdout, { end: false });
}

/** Prints text of any length, as fast as the reader takes it. The caller has escaped it. */
export const printAll = (texts: Iterable<string>): Promise<void> =>
  pipeline(texts, process.stdout, { end: false });

/** Prints one value of a stream, as a line of JSON. */
export const printJsonLine = (value: unknown): void => say(JSON.stringify(value));

export function say(...lines: string[]): void {
  for (const line of lines) process.stdout.write(`${plain(line)}\n`);
}

export function warn(line: string): void {
  process.stderr.write(`${plain(line)}\n`);
}

/** Prints a result as JSON, or as lines for people. */
export function print({ json }: OutputOptions, value: unknown, ...lines: string[]): void {
  if (json) process.stdout.write(`${plainJson(JSON.stringify(value, null, 2))}\n`);
  else say(...lines);
}

/** Lines up the columns of some rows. */
export function table(rows: readonly string[][]): string[] {
  const widths: number[] = [];
  for (const row of rows)
    row.forEach((cell, i) => (widths[i] = Math.min(60, Math.max(widths[i] ?? 0, cell.length))));
  return rows.map((row) =>
    row
      .map((cell, i) => cell.padEnd(widths[i] ?? 0))
      .join('  ')
      .trimEnd(),
  );
}

export function reportFailure(error: unknown, json: boolean): void {
  const { code = 'FAILED', message } = error as { code?: AnyErrorCode; message: string };
  if (json) print({ json }, { error: { code, message } });
  warn(`hacp-ledger: ${message}${code === 'WRONG_CALL' || code === 'FAILED' ? '' : ` (${code})`}`);
  process.exitCode = exitCodeOf(code);
}

export const exitCodeOf = (code: AnyErrorCode): number =>
  code === 'FORMAT_TOO_NEW' ? EXIT.tooNew : WRONG_CALLS.includes(code) ? EXIT.wrongCall : EXIT.failed;

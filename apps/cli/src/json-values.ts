import { Refusal } from '#hacp';

export interface JsonText {
  /** Where the value starts, counted from 1. */
  line: number;
  /** The value on one line, without its layout. Absent if it is over the limit. */
  text?: string;
}

/**
 * Finds the values in a file that holds one, an array of them, one on each line, or several laid out one after
 * another. It does not parse them: the ledger must see the numbers and members exactly as written, and a malformed
 * value must not affect the others.
 */
export async function* jsonValues(
  chunks: AsyncIterable<Uint8Array>,
  maxLength: number,
): AsyncGenerator<JsonText[]> {
  const decoder = new TextDecoder('utf-8', { fatal: true });
  const decode = (chunk?: Uint8Array): string => {
    try {
      return decoder.decode(chunk, { stream: chunk !== undefined });
    } catch {
      throw new Refusal('NOT_UTF8', 'the text is not UTF-8: save it as UTF-8 and run this again');
    }
  };
  const splitter = new Splitter(maxLength);
  for await (const chunk of chunks) yield splitter.feed(decode(chunk));
  yield splitter.feed(`${decode()}\n`, true);
  if (splitter.openArrays > 0)
    throw new Refusal('MALFORMED_JSON', 'the array is never closed: the file is cut off');
}

class Splitter {
  openArrays = 0;
  private line = 1;
  private found: JsonText[] = [];
  private value?: { line: number; text: string; depth: number; stray: boolean };
  private inString = false;
  private escaped = false;
  private atLineStart = true;
  /** A `{` that ends a chunk waits for the character after it. */
  private held = '';

  constructor(private readonly maxLength: number) {}

  feed(more: string, last = false): JsonText[] {
    const whole = this.held + more;
    this.held = whole.endsWith('{') ? '{' : '';
    const text = this.held ? whole.slice(0, -1) : whole;
    // Runs of ordinary characters, and single characters that matter.
    for (const { 0: token, index } of text.matchAll(/[^{}[\],"\\\r\n \t]+|[ \t]+|[^]/g)) {
      if (token === '\n' || token === '\r') this.endLine(token);
      else this.take(token, this.atLineStart && text.startsWith('{"', index));
      this.atLineStart = token === '\n' || token === '\r';
    }
    if (last) this.finish();
    return this.found.splice(0);
  }

  private take(token: string, startsRecordLine: boolean): void {
    // No formatter puts `{"` in the first column inside a value, so this starts a new one and the last was truncated.
    if (startsRecordLine) this.finish();
    const isSpace = token[0] === ' ' || token[0] === '\t';
    if (!this.value) {
      if (token === '[') this.openArrays++;
      else if (token === ']' && this.openArrays > 0) this.openArrays--;
      else if (!isSpace && token !== ',')
        this.value = { line: this.line, text: '', depth: 0, stray: token !== '{' };
      if (!this.value) return;
    }
    const { value } = this;
    if (value.stray && this.openArrays > 0 && !this.inString && (token === ',' || token === ']')) {
      this.finish();
      return this.take(token, false);
    }
    this.append(isSpace && !this.inString ? ' ' : token);

    if (this.escaped) this.escaped = false;
    else if (token === '"') this.inString = !this.inString;
    else if (this.inString) this.escaped = token === '\\';
    else if (token === '{' || token === '[') value.depth++;
    else if ((token === '}' || token === ']') && --value.depth === 0 && !value.stray) this.finish();
  }

  private endLine(token: string): void {
    if (this.inString || this.value?.stray) this.finish();
    else this.append(' ');
    if (token === '\n') this.line++;
  }

  private append(token: string): void {
    if (this.value && this.value.text.length <= this.maxLength) this.value.text += token;
  }

  private finish(): void {
    const { value } = this;
    if (value)
      this.found.push({
        line: value.line,
        text: value.text.length > this.maxLength ? undefined : value.text,
      });
    [this.value, this.inString, this.escaped] = [undefined, false, false];
  }
}

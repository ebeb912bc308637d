import { concat } from '#bytes';

export interface Line {
  /** Counted from 1, blank lines included. */
  number: number;
  /** Absent if the line was over the limit. */
  bytes?: Uint8Array;
}

const LF = 0x0a;
const CR = 0x0d;

/**
 * Cuts a byte stream into its non-blank lines, a group for each chunk. A line over `maxBytes` is reported as soon
 * as it passes the limit, and the rest of it is dropped unread.
 */
export async function* splitLines(
  chunks: AsyncIterable<Uint8Array>,
  maxBytes: number,
): AsyncGenerator<Line[]> {
  let number = 1;
  let parts: Uint8Array[] = [];
  let length = 0;
  let lines: Line[] = [];

  const take = (part: Uint8Array): void => {
    // One byte of slack, for the CR of a CRLF.
    if (length > maxBytes + 1) return;
    length += part.length;
    if (length <= maxBytes + 1) parts.push(part);
    else lines.push({ number });
  };
  const endLine = (): void => {
    if (length <= maxBytes + 1) {
      const whole = parts.length === 1 && parts[0] ? parts[0] : concat(...parts);
      const bytes = whole.at(-1) === CR ? whole.subarray(0, -1) : whole;
      if (bytes.length > maxBytes) lines.push({ number });
      else if (!bytes.every(isBlank)) lines.push({ number, bytes });
    }
    [number, parts, length] = [number + 1, [], 0];
  };

  for await (const chunk of chunks) {
    let start = 0;
    for (let end = chunk.indexOf(LF); end >= 0; end = chunk.indexOf(LF, start)) {
      take(chunk.subarray(start, end));
      endLine();
      start = end + 1;
    }
    if (start < chunk.length) take(chunk.subarray(start));
    if (parts.length > 1024) parts = [concat(...parts)];
    if (lines.length > 0) yield lines;
    lines = [];
  }
  endLine();
  if (lines.length > 0) yield lines;
}

const isBlank = (byte: number): boolean => byte === 0x20 || byte === 0x09 || byte === CR;

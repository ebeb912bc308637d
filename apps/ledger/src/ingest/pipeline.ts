import type { LineResult } from '#client';
import type { Line } from '#evidence';
import { Refusal } from '#hacp';
import { LIMITS } from '#rules';

const MAX_LINES_AHEAD = 4096;
const MAX_BYTES_AHEAD = 3 * 1024 * 1024;
const MAX_GROUP = 128;

/** Checks some lines, waits for `turn`, queues their records for the log, and then resolves. It never rejects. */
export type StartGroup = (lines: Line[], turn: Promise<unknown>) => Promise<Promise<LineResult>[]>;

/**
 * Works on many groups of lines at once, while their records enter the log, and their results leave, in order. It
 * reads only so far ahead, and gives each result as soon as it has it, whether or not more input has come.
 */
export async function* pipeline(
  source: AsyncIterable<Line[]>,
  start: StartGroup,
): AsyncGenerator<LineResult[]> {
  const input = limited(source);
  const underWay: { lines: number; bytes: number; results: Promise<LineResult[]> }[] = [];
  const ahead = { lines: 0, bytes: 0 };
  let turn: Promise<unknown> = Promise.resolve();
  const pull = () => input.next().catch((error: unknown) => ({ error }));
  let next: ReturnType<typeof pull> | undefined = pull();

  while (next ?? underWay[0]) {
    const hasRoom = ahead.lines < MAX_LINES_AHEAD && ahead.bytes < MAX_BYTES_AHEAD;
    const event = await Promise.race([
      ...(underWay[0] ? [underWay[0].results] : []),
      ...(next && hasRoom ? [next] : []),
    ]);
    if (Array.isArray(event)) {
      const done = underWay.shift();
      ahead.lines -= done?.lines ?? 0;
      ahead.bytes -= done?.bytes ?? 0;
      yield event;
    } else if ('error' in event) {
      throw new Refusal('REQUEST_INCOMPLETE', 'the request ended before its body did', {
        cause: event.error,
      });
    } else if (event.done) {
      next = undefined;
      if (event.value) underWay.push({ lines: 0, bytes: 0, results: Promise.resolve([event.value]) });
    } else {
      const queued = start(event.value, turn);
      const results = queued.then((each) => Promise.all(each));
      const bytes = event.value.reduce((sum, line) => sum + (line.bytes?.length ?? 0), 0);
      underWay.push({ lines: event.value.length, bytes, results });
      ahead.lines += event.value.length;
      ahead.bytes += bytes;
      [turn, next] = [queued, pull()];
    }
  }
}

/** Passes lines on in small groups up to the limit, and ends with the refusal of the rest, if there is any. */
async function* limited(source: AsyncIterable<Line[]>): AsyncGenerator<Line[], LineResult | undefined> {
  let room: number = LIMITS.linesPerRequest;
  for await (const lines of source) {
    for (let i = 0; i < Math.min(room, lines.length); i += MAX_GROUP)
      yield lines.slice(i, Math.min(room, i + MAX_GROUP));
    const excess = lines[room];
    if (excess) {
      const detail = `a request holds at most ${LIMITS.linesPerRequest} records: this line and those after it were not read`;
      return { line: excess.number, result: 'rejected', code: 'TOO_MANY_LINES', detail };
    }
    room -= lines.length;
  }
  return undefined;
}

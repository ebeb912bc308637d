import type { LineResult } from '#api';
import type { Line } from '#evidence';
import { Refusal } from '#hacp';
import { LIMITS } from '#rules';

const MAX_GROUP = 128;
const MAX_BYTES_AHEAD = 1.5 * 1024 * 1024;
/** A line counts as at least this many bytes, which also bounds how many are under way. */
const MIN_WEIGHT = 768;

/** Bytes that all pipelines together have read and not yet answered. Past the bound, each goes on one group at a time. */
let unsettled = 0;

/** Checks some lines, waits until the `previous` group is queued, queues their records for the log, and then resolves. It never rejects. */
export type StartGroup = (lines: Line[], previous: Promise<unknown>) => Promise<Promise<LineResult>[]>;

/**
 * Works on many groups of lines at once, while their records enter the log, and their results leave, in order. It
 * reads only so far ahead, and gives each result as soon as it has it, whether or not more input has come.
 */
export async function* pipeline(
  source: AsyncIterable<Line[]>,
  start: StartGroup,
): AsyncGenerator<LineResult[]> {
  const input = limited(source);
  const underWay: { bytes: number; results: Promise<LineResult[]> }[] = [];
  let ahead = 0;
  let previous: Promise<unknown> = Promise.resolve();
  const pull = () => input.next().catch((error: unknown) => ({ error }));
  let next: ReturnType<typeof pull> | undefined = pull();

  while (next ?? underWay[0]) {
    const hasRoom = ahead === 0 || Math.max(ahead, unsettled) < MAX_BYTES_AHEAD;
    const event = await Promise.race([
      ...(underWay[0] ? [underWay[0].results] : []),
      ...(next && hasRoom ? [next] : []),
    ]);
    if (Array.isArray(event)) {
      ahead -= underWay.shift()?.bytes ?? 0;
      yield event;
    } else if ('error' in event) {
      throw new Refusal('REQUEST_INCOMPLETE', 'the request ended before its body did', {
        cause: event.error,
      });
    } else if (event.done) {
      next = undefined;
      if (event.value) underWay.push({ bytes: 0, results: Promise.resolve([event.value]) });
    } else {
      const queued = start(event.value, previous);
      const bytes = event.value.reduce((sum, line) => sum + Math.max(MIN_WEIGHT, line.bytes?.length ?? 0), 0);
      const results = queued.then((each) => Promise.all(each)).finally(() => (unsettled -= bytes));
      underWay.push({ bytes, results });
      ahead += bytes;
      unsettled += bytes;
      [previous, next] = [queued, pull()];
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

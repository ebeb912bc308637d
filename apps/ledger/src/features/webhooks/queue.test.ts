import { jest } from '@jest/globals';
import { DEFAULT_RETRY_SECONDS, pauseAfter } from '#webhooks';
import { firstUndelivered, QUEUE_CAPACITY, reasonToDisable, rewound, startingAt } from './progress.js';
import { Queue } from './queue.js';

const [SECOND, MINUTE, HOUR] = [1000, 60_000, 3_600_000];
const pass = (ms) => jest.advanceTimersByTimeAsync(ms);

beforeEach(() => void jest.useFakeTimers({ now: Date.UTC(2026, 0, 1) }));
afterEach(() => void jest.useRealTimers());

/** A queue on a fake clock. `answer` gives a status, or a status and a Retry-After, for an event's index. */
function open(answer, progress = startingAt(0, ['violation'])) {
  const [sent, stopping] = [[], new AbortController()];
  const send = async ({ index }) => {
    sent.push({ index, at: Date.now() });
    const [status, retryAfter] = [await answer(index)].flat();
    return { attempt: { status, error: status < 300 ? undefined : `HTTP ${status}` }, retryAfter };
  };
  const onAnswer = ({ attempt }) => attempt.error ?? (progress.acceptedAt = Date.now());
  const options = { concurrency: 4, retrySeconds: DEFAULT_RETRY_SECONDS, send, onAnswer };
  const queue = new Queue(progress.queues[0], options, stopping.signal);
  const add = (index, subject = `s${index}`) => queue.add({ index, subject }, String(index + 1));
  const addUpTo = async (end) => {
    for (let index = 0; index < end; index++) await add(index);
  };
  return {
    progress,
    sent,
    add,
    addUpTo,
    indexes: () => sent.map(({ index }) => index),
    stop: () => stopping.abort(),
  };
}

test('an event is retried on the schedule, with jitter and across a restart, and then disables a dead endpoint', async () => {
  const before = open(() => 500);
  await before.add(0);
  await pass(HOUR);
  before.stop();
  expect(reasonToDisable(before.progress)).toBeUndefined();
  const after = open(() => 500, JSON.parse(JSON.stringify(before.progress)));
  await pass(100 * HOUR);

  const times = [...before.sent, ...after.sent].map(({ at }) => at);
  const stretches = times.slice(1).map((at, i) => (at - times[i]) / (DEFAULT_RETRY_SECONDS[i] * SECOND));
  expect(stretches.map((stretch) => stretch >= 1 && stretch <= 1.2)).toEqual(
    DEFAULT_RETRY_SECONDS.map(() => true),
  );
  expect(new Set(stretches).size).toBeGreaterThan(1);
  expect(reasonToDisable(after.progress)).toBe(
    'retries exhausted, with nothing delivered meanwhile: HTTP 500',
  );
});

test('an event that is always rejected holds up no other, and is kept as abandoned', async () => {
  const { add, addUpTo, progress, indexes } = open((index) => (index === 1 ? 400 : 200));
  await addUpTo(500);
  await pass(SECOND);
  expect([new Set(indexes()).size, firstUndelivered(progress)]).toEqual([500, 1]);
  await add(500);
  await pass(100 * HOUR);
  expect(progress.queues[0].queued).toMatchObject([{ index: 1, retry: { dueAt: null } }]);
  expect([reasonToDisable(progress), firstUndelivered(progress)]).toEqual([undefined, 501]);
});

test('a dead endpoint is sent a bounded number of events, and all of them soon after it is back', async () => {
  let status = 500;
  const { addUpTo, progress, indexes } = open(() => status);
  void addUpTo(300);
  await pass(4 * HOUR);
  expect([new Set(indexes()).size, progress.queues[0].cursor]).toEqual([QUEUE_CAPACITY, `${QUEUE_CAPACITY}`]);
  status = 200;
  await pass(MINUTE + 10 * SECOND);
  expect(progress.queues[0]).toMatchObject({ cursor: '300', queued: [] });
});

test('only a few attempts are under way at once, and they stay in the stored progress', async () => {
  const { addUpTo, progress, indexes } = open(() => new Promise(() => undefined));
  await addUpTo(10);
  expect([indexes(), firstUndelivered(progress)]).toEqual([[0, 1, 2, 3], 0]);
});

test('a retraction waits for the finding that it retracts', async () => {
  const statuses = [500];
  const { add, indexes } = open(() => statuses.shift() ?? 200);
  for (const [index, subject] of ['a', 'a', 'b'].entries()) await add(index, subject);
  await pass(MINUTE);
  expect(indexes()).toEqual([0, 2, 0, 1]);
});

test('Retry-After holds back the retry, and newer events too', async () => {
  const answers = [[429, '120']];
  const { add, indexes } = open(() => answers.shift() ?? 200);
  await add(0);
  await pass(SECOND);
  await add(1);
  await pass(118 * SECOND);
  expect(indexes()).toEqual([0]);
  await pass(SECOND);
  expect(indexes()).toEqual([0, 0, 1]);
});

test.each([
  [503, 'Thu, 01 Jan 2026 00:10:00 GMT', 10 * MINUTE],
  [429, '9'.repeat(400), 24 * HOUR],
  [429, 'soon', SECOND],
  [500, '-5', 0],
  [500, undefined, 0],
])('HTTP %i with Retry-After %#', (status, header, ms) => {
  expect(pauseAfter(status, header, Date.now())).toBe(ms);
});

test('a replay moves a cursor back, and never forwards', () => {
  const queue = (cursor, ...indexes) => ({ cursor, queued: indexes.map((index) => ({ index })) });
  const { queues } = rewound({ queues: [queue('3', 2), queue('6.1.0', 5), queue('9', 4, 5, 8)] }, 5);
  expect(queues).toEqual([queue('3', 2), queue('5'), queue('5', 4)]);
});

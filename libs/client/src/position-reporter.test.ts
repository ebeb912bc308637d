import { FeedItems } from './feed-items.js';
import { PositionReporter } from './position-reporter.js';
import { LedgerError } from './transport.js';

/** Runs a reporter against a ledger that always answers with this status, until it has sent three reports. */
async function errorsTold(status) {
  const [errors, sent, stopping] = [[], [], new AbortController()];
  const send = async (_, { json }) => {
    sent.push(json.stopped ?? false);
    throw new LedgerError(status, 'ANY', 'no');
  };
  const reporter = new PositionReporter({ send }, new FeedItems(), {
    onError: (error) => errors.push(error),
  });
  await reporter.run(stopping.signal, async () => void (sent.length === 3 && stopping.abort()));
  expect(sent).toEqual([false, false, false, true]);
  return errors.length;
}

test('a ledger without the route is no fault', async () => expect(await errorsTold(404)).toBe(0));

test('any other failure is told once, however long it lasts', async () =>
  expect(await errorsTold(503)).toBe(1));

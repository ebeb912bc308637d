import { act, receipt, story, usd } from '../../../../test/support/cast.js';
import { outcome, reservation, review } from '../../../../test/support/extensions.js';
import { ActionHistory } from './action-history.js';
import { reduced } from './reduced.js';

const { alice, airline, sub, child } = await story();
const envelope = await act(child, sub);
const asked = await receipt(envelope, airline, { verdict: 'REVIEW' });
const entryOf = (record, index = 1) => ({ kind: record.type, record, index, recordedAt: '' });

test('of any number of answers to one Receipt by one key, a history keeps the first in the log', async () => {
  const [history, answer] = [new ActionHistory(), await review(asked, alice)];
  const byOtherKey = { ...answer, proof: { ...answer.proof, verificationMethod: `${alice.id}#other` } };
  for (const index of [7, 9, 3, 8]) history.add(entryOf(answer, index));
  history.add(entryOf(byOtherKey, 10));
  history.add(entryOf(await review({ ...asked, id: 'second' }, alice), 11));
  expect(history.ownersReviews(alice).map(({ index }) => index)).toEqual([3, 10, 11]);
});

test('a reduced entry holds no member that its own kind does not limit', async () => {
  const records = [
    await receipt(envelope, airline),
    await reservation(envelope, airline),
    await outcome(envelope, airline, 'SUCCEEDED', usd('1')),
    await review(asked, alice),
  ];
  const long = 'x'.repeat(10_000);
  const padding = Object.fromEntries(records.flatMap(Object.keys).map((name) => [name, long]));
  for (const record of records) {
    const padded = { ...padding, ...record, ...(record.amount && { amount: { ...record.amount, long } }) };
    if (record.reasonCodes) padded.reasonCodes = Array(1000).fill('HUMAN_APPROVED');
    expect(JSON.stringify(reduced(entryOf(padded))).length).toBeLessThan(1000);
  }
});

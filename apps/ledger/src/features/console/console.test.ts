import { act, HOUR, receipt } from '../../../../../test/support/cast.js';
import { openFeatures, OPERATOR, readerFor } from '../../../../../test/support/feature.js';
import { ConsoleModule } from './console.controller.js';
import { GetOverview } from './overview.query.js';

const { cast, given, query } = await openFeatures(ConsoleModule);

test('GetOverview counts the verdicts that the caller may see', async () => {
  const envelope = await act(cast.child, cast.sub);
  await given(
    await receipt(envelope, cast.airline),
    await receipt(envelope, cast.airline, { verdict: 'DENY' }),
  );
  const { buckets } = (await query(new GetOverview(OPERATOR))).verdicts;
  expect(
    ['ALLOW', 'DENY'].map((verdict) => buckets.reduce((sum, bucket) => sum + bucket[verdict], 0)),
  ).toEqual([1, 1]);
  expect((await query(new GetOverview(readerFor(cast.agent)))).verdicts.receipts).toBe(0);
});

test('GetOverview says when the caller is limited to some parties', async () => {
  expect((await query(new GetOverview(OPERATOR))).parties).toBeUndefined();
  expect((await query(new GetOverview(readerFor(cast.agent)))).parties).toEqual([cast.agent.id]);
});

test('Receipts dated 1970 and 2999 are counted apart, and leave the buckets as fine as they were', async () => {
  const envelope = await act(cast.child, cast.sub);
  const times = [1, 2, 3, 4, 5].map((hours) => Date.now() - hours * HOUR).concat(0, Date.UTC(2999, 0));
  for (const time of times)
    await given(await receipt(envelope, cast.airline, { evaluatedAt: new Date(time).toISOString() }));
  const { receipts, outliers, stepMs, buckets } = (await query(new GetOverview(OPERATOR))).verdicts;
  expect([outliers, stepMs]).toEqual([2, HOUR / 4]);
  expect(buckets.reduce((sum, { ALLOW, DENY }) => sum + ALLOW + DENY, 0)).toBe(receipts - 2);
});

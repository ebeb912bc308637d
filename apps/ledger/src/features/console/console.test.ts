import { act, receipt } from '../../../../../test/support/cast.js';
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

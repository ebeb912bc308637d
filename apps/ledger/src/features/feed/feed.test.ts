import { revoke } from '../../../../../test/support/cast.js';
import { openFeatures } from '../../../../../test/support/feature.js';
import { Feed } from './feed.js';
import { FeedModule } from './feed.module.js';

const { app, cast, given } = await openFeatures(FeedModule);

test('a follower is given a head that covers each new revocation, and then the items that it lacks', async () => {
  const feed = app.get(Feed);
  const heads = feed.follow(new AbortController().signal);
  expect((await heads.next()).value.freshness.count).toBe(0);
  await given(await revoke(cast.root, cast.alice));
  for await (const head of heads) {
    if (head.freshness.count === 0) continue;
    const { value: part } = await feed.parts(head, 0).next();
    expect(part.items.map((item) => JSON.parse(item).objectRef)).toEqual([cast.root.id]);
    expect(part.freshness).toBe(head.freshness);
    break;
  }
});

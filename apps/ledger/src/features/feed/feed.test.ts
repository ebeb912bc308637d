import { revoke } from '../../../../../test/support/cast.js';
import { all, openFeatures } from '../../../../../test/support/feature.js';
import { Ledger } from '../../core/ledger.js';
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

test('a follower that could hand its work to another replica is told when no head can be signed', async () => {
  const heads = app.get(Feed).follow(new AbortController().signal, { failFast: true });
  await heads.next();
  app.get(Ledger).read = () => Promise.reject(new Error('cannot sign'));
  await given(await revoke(cast.child, cast.alice));
  await expect(all(heads)).rejects.toThrow('cannot sign');
});

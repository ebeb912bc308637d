import { RotatingLog, newSigner } from '../../support/rotating-log.js';
import { newStorePlace, openStore } from '../../support/receiver.js';

test('processes that share a store keep every step that any of them saves, once', async () => {
  const log = new RotatingLog();
  const [handover, end] = [await log.handOver(newSigner()), await log.end()];
  const place = await newStorePlace();
  const [one, other] = [await openStore(place), await openStore(place)];
  await Promise.all([one.rotations.save([handover, end]), other.rotations.save([handover])]);
  const kept = await other.rotations.load();
  expect(kept.sort((a, b) => a.size - b.size)).toEqual([handover, end]);
});

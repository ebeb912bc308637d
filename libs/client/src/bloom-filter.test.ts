import { BloomFilter, bloomHash } from './bloom-filter.js';

test('a Bloom filter holds everything added, and rules out nearly all of the rest', () => {
  const filter = new BloomFilter();
  const texts = (name) => Array.from({ length: 100_000 }, (_, n) => `revocation ${name}-${n}\ud800`);
  for (const text of texts('added')) filter.add(bloomHash(text));
  const passing = (name) => texts(name).filter((text) => filter.mayHold(bloomHash(text))).length;
  expect(passing('added')).toBe(100_000);
  expect(passing('other')).toBeLessThan(10);
});

import { placeOf, Sieve } from './sieve.js';

test('a sieve holds everything added, and rules out most of the rest', () => {
  const sieve = new Sieve();
  const texts = (name) => Array.from({ length: 100_000 }, (_, n) => `revocation ${name}-${n}\ud800`);
  for (const text of texts('added')) sieve.add(text);
  const passing = (name) => texts(name).filter((text) => sieve.mayHold(placeOf(text))).length;
  expect(passing('added')).toBe(100_000);
  expect(passing('other')).toBeLessThan(1000);
});

import fc from 'fast-check';
import { PackedJson } from './packed-json.js';

test('every text comes back unchanged, across blocks and after truncation', () => {
  const unit = fc.constantFrom(',', ',', 'a', 'b', 'é', 'è', '😀', '\ufeff', '\0', 'a'.repeat(200));
  const texts = fc.array(fc.string({ unit, maxLength: 8 }), { minLength: 1, maxLength: 9 });
  const step = fc.tuple(texts, fc.nat(600), fc.oneof(fc.nat(600), fc.constantFrom(0, 256, 512)));
  fc.assert(
    fc.property(fc.array(step, { maxLength: 3 }), (steps) => {
      const [list, model] = [new PackedJson(), []];
      for (const [some, count, keep] of steps) {
        for (let n = 0; n < count; n++) model[list.push(some[n % some.length])] = some[n % some.length];
        expect(Array.from({ length: list.size }, (_, n) => list.at(n))).toEqual(model);
        list.truncate(keep);
        model.splice(keep);
        expect(() => list.at(model.length)).toThrow(RangeError);
      }
    }),
    { seed: 1, numRuns: 40 },
  );
});

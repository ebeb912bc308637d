import canonicalize from 'canonicalize';
import fc from 'fast-check';
import { canonicalJson } from './canonical.js';

test('canonical JSON agrees with the RFC 8785 reference library', () => {
  const stringUnit = fc.oneof(
    fc.constantFrom('0', '1', '9', 'a', '"', '\\', '\0', '\x7f', '\u2028', '\ud800', '\udc00', '\ufb33'),
    fc.constantFrom('length', 'toJSON', '__proto__', '😀'),
  );
  fc.assert(
    fc.property(fc.json({ stringUnit }), (text) => {
      expect(canonicalJson(JSON.parse(text))).toBe(canonicalize(JSON.parse(text)));
    }),
    { seed: 1, numRuns: 3000 },
  );
});

test.each([NaN, Infinity, 1n, () => 1])('%s has no canonical form', (value) => {
  expect(() => canonicalJson({ value })).toThrow();
});

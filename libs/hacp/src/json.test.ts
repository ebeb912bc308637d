import fc from 'fast-check';
import { canonicalJson, digestOfBytes, parseJson } from './index.js';

const nested = (depth) => '['.repeat(depth) + ']'.repeat(depth);

test.each([
  ['{"a":1', 'MALFORMED_JSON'],
  ['', 'MALFORMED_JSON'],
  [Uint8Array.of(0x22, 0xe9, 0x22), 'MALFORMED_JSON'],
  ['{"a":1,"a":1}', 'DUPLICATE_MEMBER'],
  ['{"x":{"a" :1,"\\u0061":2}}', 'DUPLICATE_MEMBER'],
  ['{"a\\\\":{"b":1},"a\\\\":{"b":":"}}', 'DUPLICATE_MEMBER'],
  ['{"__proto__":1,"__proto__":2}', 'DUPLICATE_MEMBER'],
  ['["\\\\",1E400]', 'NUMBER_NOT_FINITE'],
  [`[${'9'.repeat(400)}.5]`, 'NUMBER_NOT_FINITE'],
  [nested(65), 'NESTING_TOO_DEEP'],
  ['['.repeat(200_000), 'NESTING_TOO_DEEP'],
  ['[1e999]', 'NUMBER_NOT_FINITE'],
  ['{"a":NaN}', 'NUMBER_NOT_FINITE'],
  ['[-Infinity]', 'NUMBER_NOT_FINITE'],
  ['[9007199254740993]', 'NUMBER_NOT_EXACT'],
  ['[-9223372036854775808]', 'NUMBER_NOT_EXACT'],
])('case %# is refused', (text, code) => {
  expect(() => parseJson(text)).toThrow(expect.objectContaining({ code }));
});

test.each([nested(64), '[{"a":1},{"a":"NaN\\":"}]', '[9007199254740992,-1000000000000000000000,4.50]'])(
  'case %# is read',
  (text) => {
    expect(parseJson(text)).toEqual(JSON.parse(text));
  },
);

test('whatever JavaScript writes is read back', () => {
  fc.assert(
    fc.property(fc.json({ maxDepth: 5, stringUnit: 'binary' }), (text) => {
      expect(canonicalJson(parseJson(text))).toBe(canonicalJson(JSON.parse(text)));
    }),
    { seed: 8785, numRuns: 1000 },
  );
});

test('canonical JSON keeps __proto__ and escapes lone surrogates, as the reference does', () => {
  expect(canonicalJson(parseJson('{"z":"\\uD800","__proto__":-0,"10":1e21,"2":4.50}'))).toBe(
    '{"10":1e+21,"2":4.5,"__proto__":0,"z":"\\ud800"}',
  );
  expect(digestOfBytes('abc')).toBe('sha256:ungWv48Bz-pBQUDeXa4iI7ADYaOWF3qctBD_YfIAFa0');
});

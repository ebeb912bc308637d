import fc from 'fast-check';
import { inert, listed, quoted, rows, widthOf, wrap } from './layout.js';

const pieces = fc.constantFrom(
  'a',
  'word ',
  ' '.repeat(30),
  '\n',
  '\r',
  '\t',
  '\x1b[2J',
  '\x9b',
  '\u202e',
  '\u2028',
  '界',
  '😀',
  '\u0301'.repeat(9),
);
const text = fc.array(pieces, { maxLength: 60 }).map((parts) => parts.join(''));
const width = fc.integer({ min: 19, max: 120 });
const settings = { seed: 1, numRuns: 150 };

test('wrapping loses nothing', () => {
  fc.assert(
    fc.property(text, width, (any, columns) => wrap(any, columns).join('') === inert(any)),
    settings,
  );
});

test("no text reaches the start of a line, passes the screen's edge or controls the terminal", () => {
  const property = fc.property(text, text, width, (label, any, columns) => {
    const lines = [
      ...quoted(any, columns),
      ...listed('  1.', any, columns),
      ...rows([{ label, text: any }], columns),
    ];
    for (const line of lines) {
      expect(line).toMatch(/^( {2}\| | {2}1\. | {3}\| | {9})[^\p{Cc}\p{Cf}\u2028]*$/u);
      expect(line).not.toMatch(/\p{M}{4}/u);
      expect(widthOf(line)).toBeLessThanOrEqual(columns);
    }
  });
  fc.assert(property, settings);
});

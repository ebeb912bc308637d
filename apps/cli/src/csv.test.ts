import { textCell, timeCell } from './csv.js';

test.each([
  ['=1+1', `"'=1+1"`],
  ['  @SUM(A1)', `"'  @SUM(A1)"`],
  ['＝1', `"'＝1"`],
  ['\t=1', '"\\u0009=1"'],
  ['007', `"'007"`],
  ['a;=1;"+2";b', `"a;'=1;'""+2"";b"`],
  ['Zoë, "協"', '"Zoë, ""協"""'],
  [undefined, '""'],
])('the text %j is the cell %s', (text, cell) => {
  expect(textCell(text)).toBe(cell);
});

test('a text fits in one cell of Excel, even once it is escaped', () => {
  expect(textCell('\n'.repeat(30_000)).length).toBeLessThan(32_767);
});

test('a time is written as a spreadsheet reads it, and one that it cannot read stays text', () => {
  expect(timeCell('2026-09-12T18:42:00.123Z')).toBe('2026-09-12 18:42:00');
  expect(timeCell('-000001-12-31T00:01:00.000Z')).toBe(`"'-000001-12-31T00:01:00.000Z"`);
});

import { records } from '../../../test/support/vectors.js';
import { recordTexts } from './record-file.js';

async function read(content, chunkSize = 65536) {
  const bytes = Buffer.from(content);
  async function* chunks() {
    for (let i = 0; i < bytes.length; i += chunkSize) yield bytes.subarray(i, i + chunkSize);
  }
  const found = [];
  for await (const some of recordTexts(chunks())) found.push(...some);
  return found;
}

const some = [...records.slice(19, 24), { text: 'a "quoted" } ] \\', 'x\\': [{}] }];
const ndjson = some.map((record) => JSON.stringify(record)).join('\n');

test.each([
  ['NDJSON', ndjson],
  ['a BOM, CRLF and blank lines', `\ufeff${ndjson.replaceAll('\n', '\r\n \r\n')}\r\n`],
  ['an array on one line', JSON.stringify(some)],
  ['an array laid out', JSON.stringify(some, null, '\t')],
  ['an array with a record on each line', `[\n${ndjson.replaceAll('\n', ',\n')}\n]`],
  ['objects laid out one after another', some.map((record) => JSON.stringify(record, null, 2)).join('\n')],
  ['replies with no newline between them', some.map((receipt) => JSON.stringify({ receipt })).join('')],
])('%s', async (_, content) => {
  for (const chunkSize of [1, 7, 65536])
    expect((await read(content, chunkSize)).map(({ text }) => JSON.parse(text))).toEqual(some);
});

test.each(['{"a":"cut', '{"a":', '{"a":[1,', 'not json, {at all}', '}'])(
  'the broken line %s costs only itself',
  async (broken) => {
    for (const chunkSize of [1, 65536]) {
      const found = await read(`{"n":1}\n\n${broken}\n{"n":2}\n`, chunkSize);
      expect(found.map(({ line, text }) => [line, text.trim()])).toEqual([
        [1, '{"n":1}'],
        [3, broken],
        [4, '{"n":2}'],
      ]);
    }
  },
);

test('numbers and repeated members reach the ledger as written', async () => {
  expect(await read('[{"a":9007199254740993,"a":1}, 5]')).toEqual([
    { line: 1, text: '{"a":9007199254740993,"a":1}' },
    { line: 1, text: '5' },
  ]);
});

test('an oversize value is not kept', async () => {
  expect(await read(`{"a":"${'x'.repeat(1_100_000)}"}\n{}`)).toEqual([
    { line: 1, text: undefined },
    { line: 2, text: '{}' },
  ]);
});

test('a file that is cut off, or is not UTF-8, is named as such', async () => {
  await expect(read('[{"a":1},')).rejects.toThrow('cut off');
  await expect(read(Buffer.from('\ufeff{}', 'utf16le'))).rejects.toMatchObject({ code: 'NOT_UTF8' });
});

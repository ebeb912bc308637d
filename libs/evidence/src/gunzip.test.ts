import { createHash } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { gunzipIfPacked } from './gunzip.js';

/** Bytes that do not compress. */
const plain = createHash('shake256', { outputLength: 2 ** 21 }).digest();
const packed = gzipSync(plain);

function sourceOf(bytes, size = 65_536) {
  const state = { read: 0, isClosed: false };
  async function* chunks() {
    try {
      while (state.read < bytes.length) yield bytes.subarray(state.read, (state.read += size));
    } finally {
      state.isClosed = true;
    }
  }
  return { state, output: gunzipIfPacked(chunks()) };
}

test('the source is read only as fast as the output, and is closed when the reader stops', async () => {
  const { state, output } = sourceOf(packed);
  let taken = 0;
  for await (const chunk of output) {
    taken += chunk.length;
    await new Promise(setImmediate);
    expect(state.read - taken).toBeLessThan(300_000);
    if (taken > 1_000_000) break;
  }
  expect(state.isClosed).toBe(true);
});

test.each([
  ['in one chunk', packed, packed.length, plain],
  ['a byte at a time', gzipSync('abc'), 1, Buffer.from('abc')],
  ['in two members', Buffer.concat([gzipSync('a'), gzipSync('b')]), 7, Buffer.from('ab')],
  ['padded with zeros', Buffer.concat([gzipSync('a'), Buffer.alloc(200_000)]), 65_536, Buffer.from('a')],
])('gzip that comes %s is unpacked whole', async (_, bytes, size, expected) => {
  expect((await buffer(sourceOf(bytes, size).output)).equals(expected)).toBe(true);
});

test.each([
  ['cut off', packed.subarray(0, -3)],
  ['damaged at its start', packed.with(3, 0xff)],
  ['damaged in its checksum', packed.with(-6, ~packed.at(-6))],
])('gzip that is %s is refused', async (_, bytes) => {
  await expect(buffer(sourceOf(bytes).output)).rejects.toMatchObject({ code: 'BUNDLE_MALFORMED' });
});

import { createRequire } from 'node:module';
import { gzipSync } from 'node:zlib';
import { compressFrameSync } from 'lz4-napi';
import { limited, MAX_BATCH_BYTES, registerCodecs } from './codecs.js';
import { gunzip, OverLimit, unlz4, unsnappy, unzstd } from './decompress.js';
import { fetchLocatingOversized } from './oversized-batch.js';

const require = createRequire(import.meta.url);
const snappy = require('snappyjs');

const TEXT = Buffer.from('abcabcabc-'.repeat(30_000));
/** `TEXT`, by the zstd command: from a file, whose size the frame states, and from a pipe. */
const [ZSTD_SIZED, ZSTD_STREAMED] = [
  'KLUv/aTgkwQAdAAAIGFiYy0CAPP/LVmIuSFMAAAIYwEA/P85EAJNAAAIYgEA3BMdCAFpzv5i',
  'KLUv/QRYdAAAIGFiYy0CAPP/LVmIuSFMAAAIYwEA/P85EAJNAAAIYgEA3BMdCAFpzv5i',
].map((text) => Buffer.from(text, 'base64'));
const TWICE = Buffer.concat([TEXT, TEXT]);

const uint32 = (value) => Buffer.from(value.toString(16).padStart(8, '0'), 'hex');
const xerial = (...blocks) =>
  Buffer.concat([
    Buffer.from('\x82SNAPPY\0\0\0\0\x01\0\0\0\x01', 'latin1'),
    ...blocks.map((block) => snappy.compress(block)).flatMap((block) => [uint32(block.length), block]),
  ]);
const checksums = { contentChecksum: true, blockChecksums: true };

test.each([
  ['gzip', gunzip, gzipSync(TEXT), TEXT, 0],
  ['snappy', unsnappy, snappy.compress(TEXT), TEXT, 0],
  ['snappy in blocks', unsnappy, xerial(TEXT, TEXT), TWICE, 0],
  ['lz4', unlz4, compressFrameSync(TEXT), TEXT, 4 * 2 ** 20],
  ['lz4 with checksums', unlz4, compressFrameSync(TEXT, checksums), TEXT, 4 * 2 ** 20],
  ['zstd with a size', unzstd, ZSTD_SIZED, TEXT, 0],
  ['zstd with no size', unzstd, ZSTD_STREAMED, TEXT, 0],
  ['zstd in two frames', unzstd, Buffer.concat([ZSTD_STREAMED, ZSTD_SIZED]), TWICE, 0],
])('%s is decompressed up to the limit, and no further', async (_, decompress, data, text, oneBlock) => {
  expect(text.equals(await decompress(data, text.length + oneBlock))).toBe(true);
  await expect(async () => decompress(data, text.length - 1)).rejects.toBeInstanceOf(OverLimit);
});

test.each([
  ['a content size of 1 TiB', '28b52ffd e0 0000000000010000 010000'],
  ['a window of 1 GiB', '28b52ffd 00 a0 010000'],
])('a zstd frame that claims %s is refused before anything is allocated', (_, hex) => {
  expect(() => unzstd(Buffer.from(hex.replaceAll(' ', ''), 'hex'), MAX_BATCH_BYTES)).toThrow(OverLimit);
});

describe("inside kafkajs's decoder", () => {
  const { CompressionCodecs, CompressionTypes } = require('kafkajs');
  const Decoder = require('kafkajs/src/protocol/decoder');
  const decodeMessages = require('kafkajs/src/protocol/requests/fetch/v4/decodeMessages');
  const Record = require('kafkajs/src/protocol/recordBatch/record/v0');
  const { RecordBatch } = require('kafkajs/src/protocol/recordBatch/v0');
  const LIMIT = 1000;

  registerCodecs();
  const gzip = CompressionCodecs[CompressionTypes.GZIP]();
  CompressionCodecs[CompressionTypes.GZIP] = () => ({ ...gzip, decompress: limited(gunzip, LIMIT) });

  /** A broker whose partitions hold one batch of each given size. */
  const brokerWith = (sizes) => async (request) => {
    const partitions = [];
    for (const { partition, fetchOffset, maxBytes } of request.topics[0].partitions) {
      const batches = [];
      for (const [firstOffset, size] of sizes[partition].entries()) {
        const records = [Record({ value: Buffer.alloc(size) })];
        batches.push(
          (await RecordBatch({ firstOffset, compression: CompressionTypes.GZIP, records })).buffer,
        );
      }
      const bytes = Buffer.concat(
        batches.slice(Number(fetchOffset)).slice(0, maxBytes === 1 ? 1 : undefined),
      );
      const response = Buffer.alloc(4 + bytes.length, Buffer.concat([uint32(bytes.length), bytes]));
      partitions.push({ partition, messages: await decodeMessages(new Decoder(response)) });
    }
    return { responses: [{ partitions }] };
  };

  async function offsetsFetched(broker, ...from) {
    const partitions = from.map((offset, partition) => ({
      partition,
      fetchOffset: `${offset}`,
      maxBytes: 1e6,
    }));
    const { responses } = await fetchLocatingOversized(broker, {
      topics: [{ topic: 'records', partitions }],
    });
    return responses.flatMap(({ partitions }) =>
      partitions.map(({ messages }) => messages.map(({ offset }) => Number(offset))),
    );
  }

  test('the registered gzip has the limit', async () => {
    const member = gzipSync(Buffer.alloc(2 ** 20));
    const members = Array.from({ length: MAX_BATCH_BYTES / 2 ** 20 + 1 }, () => member);
    await expect(gzip.decompress(Buffer.concat(members))).rejects.toBeInstanceOf(OverLimit);
  });

  test('batches that are too large only together come in several fetches', async () => {
    const broker = brokerWith([[600, 600, 600, 600, 600]]);
    const fetches = [
      await offsetsFetched(broker, 0),
      await offsetsFetched(broker, 2),
      await offsetsFetched(broker, 4),
    ];
    expect(fetches).toEqual([[[0, 1]], [[2, 3]], [[4]]]);
  });

  test('what comes before an oversized batch is delivered, and then the error says where it is', async () => {
    const broker = brokerWith([[10], [10, 2 * LIMIT, 10]]);
    expect(await offsetsFetched(broker, 0, 0)).toEqual([[0], [0]]);
    await expect(offsetsFetched(broker, 1, 1)).rejects.toThrow(
      'the batch at offset 1 of records, partition 1, decompresses to over',
    );
    expect(await offsetsFetched(broker, 1, 2)).toEqual([[], [2]]);
  });
});

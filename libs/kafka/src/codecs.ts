import { createRequire } from 'node:module';
import kafkajs from 'kafkajs';
import { gunzip, unlz4, unsnappy, unzstd, type Decompress } from './decompress.js';

/** The most that one batch may decompress to. Brokers limit only its compressed size, to about 1 MB by default. */
export const MAX_BATCH_BYTES = 64 * 1024 * 1024;

const require = createRequire(import.meta.url);
const { KafkaJSPartialMessageError } = require('kafkajs/src/errors') as {
  KafkaJSPartialMessageError: new (message: string) => Error;
};

/** Bytes decompressed so far from each fetch response. Its batches are all views of one buffer. */
const decompressedFrom = new WeakMap<ArrayBufferLike, number>();

/**
 * Limits each batch to `maxBytes`, and a whole response to twice that. Batches past that point are reported as cut off,
 * which is how a broker ends a full response, so kafkajs delivers the ones before them and fetches these again.
 */
export const limited =
  (decompress: Decompress, maxBytes = MAX_BATCH_BYTES) =>
  async (data: Buffer): Promise<Buffer> => {
    const before = decompressedFrom.get(data.buffer) ?? 0;
    if (before >= maxBytes) throw new KafkaJSPartialMessageError('left for the next fetch');
    const batch = await decompress(data, maxBytes);
    decompressedFrom.set(data.buffer, before + batch.length);
    return batch;
  };

/** Teaches kafkajs to decompress snappy, lz4 and zstd, and puts a limit on those and on gzip. */
export function registerCodecs(): void {
  const { CompressionTypes } = kafkajs;
  const codecs = kafkajs.CompressionCodecs as unknown as Record<number, () => unknown>;
  // Codecs that the application has registered itself may also compress, so they stay.
  const fill = (type: kafkajs.CompressionTypes, decompress: Decompress) => {
    try {
      codecs[type]?.();
    } catch {
      codecs[type] = () => ({ decompress: limited(decompress) });
    }
  };
  fill(CompressionTypes.Snappy, unsnappy);
  fill(CompressionTypes.LZ4, unlz4);
  fill(CompressionTypes.ZSTD, unzstd);
  const ownGzip = require('kafkajs/src/protocol/message/compression/gzip') as object;
  if (codecs[CompressionTypes.GZIP]?.() === ownGzip)
    codecs[CompressionTypes.GZIP] = () => ({ ...ownGzip, decompress: limited(gunzip) });
}

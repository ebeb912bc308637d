import { createRequire } from 'node:module';
import { promisify } from 'node:util';
import { unzip } from 'node:zlib';
import { Decompress as ZstdStream, decompress as decompressZstd } from 'fzstd';
import { decompressFrame } from 'lz4-napi';

// Kafka's four compression formats. Each stops at a limit, before it has allocated much more than that.

export type Decompress = (data: Buffer, maxBytes: number) => Buffer | Promise<Buffer>;

/** The data would decompress to more than the limit. */
export class OverLimit extends Error {}

const snappy = createRequire(import.meta.url)('snappyjs') as { uncompress(block: Buffer): Buffer };

/** Java and Python producers cut snappy data into blocks behind this 16-byte header. librdkafka sends one bare block. */
const XERIAL_MAGIC = Buffer.from('\x82SNAPPY\0', 'latin1');
const LZ4_MAGIC = 0x184d2204;
const ZSTD_MAGIC = 0xfd2fb528;
/** The default limit of zstd's own decoder, and the window of its highest compression level. */
const MAX_ZSTD_WINDOW = 2 ** 27;

export const gunzip: Decompress = (data, maxBytes) =>
  promisify(unzip)(data, { maxOutputLength: maxBytes }).catch((error: NodeJS.ErrnoException) => {
    throw error.code === 'ERR_BUFFER_TOO_LARGE' ? new OverLimit() : error;
  });

export const unsnappy: Decompress = (data, maxBytes) => {
  const isXerial = data.subarray(0, 8).equals(XERIAL_MAGIC);
  const blocks = isXerial ? [] : [data];
  for (let at = 16; isXerial && at < data.length; at += 4 + data.readUInt32BE(at))
    blocks.push(data.subarray(at + 4, at + 4 + data.readUInt32BE(at)));
  if (blocks.reduce((sum, block) => sum + snappySizeOf(block), 0) > maxBytes) throw new OverLimit();
  return Buffer.concat(blocks.map((block) => snappy.uncompress(block)));
};

export const unlz4: Decompress = (data, maxBytes) => {
  if (lz4SizeOf(data) > maxBytes) throw new OverLimit();
  return decompressFrame(data);
};

export const unzstd: Decompress = (data, maxBytes) => {
  const parts: Uint8Array[] = [];
  let room = maxBytes;
  const keep = (part: Uint8Array) => {
    if ((room -= part.length) < 0) throw new OverLimit();
    parts.push(part);
  };
  for (const { frame, contentSize, windowSize } of zstdFramesOf(data)) {
    // fzstd allocates the content's size if the frame states it, and otherwise the window's.
    if (contentSize > room || (contentSize === 0 && windowSize > MAX_ZSTD_WINDOW)) throw new OverLimit();
    if (contentSize > 0) keep(decompressZstd(frame));
    else new ZstdStream(keep).push(frame, true);
  }
  return Buffer.concat(parts);
};

/** A block starts with its decompressed size, as a varint. */
function snappySizeOf(block: Buffer): number {
  let size = 0;
  for (const [i, byte] of block.subarray(0, 5).entries()) {
    size += (byte & 0x7f) * 128 ** i;
    if (byte < 0x80) break;
  }
  return size;
}

/**
 * An upper bound from the block headers, since lz4-napi takes no limit. Producers fill every block but the last, so it is
 * high by less than one block. https://github.com/lz4/lz4/blob/dev/doc/lz4_Frame_format.md
 */
function lz4SizeOf(data: Buffer): number {
  let size = 0;
  for (let at = 0; at < data.length;) {
    if (data.readUInt32LE(at) !== LZ4_MAGIC) throw new Error('a batch is not an LZ4 frame');
    const flags = data.readUInt8(at + 4);
    const [dictionaryId, contentChecksum, contentSize, blockChecksum] = [1, 4, 8, 16].map(
      (bit) => flags & bit,
    );
    const maxBlockSize = 2 ** (8 + 2 * ((data.readUInt8(at + 5) >> 4) & 7));
    at += 7 + (contentSize ? 8 : 0) + (dictionaryId ? 4 : 0);
    for (let header = data.readUInt32LE(at); header !== 0; header = data.readUInt32LE(at)) {
      const length = header & 0x7fffffff;
      const isCompressed = header === length;
      size += isCompressed ? maxBlockSize : length;
      at += 4 + length + (blockChecksum ? 4 : 0);
    }
    at += 4 + (contentChecksum ? 4 : 0);
  }
  return size;
}

/** Each frame, with the sizes that its header states: 0 for one that it leaves out. RFC 8878 §3.1. */
function* zstdFramesOf(data: Buffer): Generator<{ frame: Buffer; contentSize: number; windowSize: number }> {
  for (let start = 0, at = 0; start < data.length; start = at) {
    const magic = data.readUInt32LE(start);
    const isSkippable = magic >>> 4 === 0x184d2a5;
    if (isSkippable) {
      at += 8 + data.readUInt32LE(start + 4);
      continue;
    }
    if (magic !== ZSTD_MAGIC) throw new Error('a batch is not a zstd frame');
    const flags = data.readUInt8(start + 4);
    const hasWindow = (flags & 0x20) === 0;
    const window = data.readUInt8(start + 5);
    const windowSize = hasWindow ? 2 ** (10 + (window >> 3)) * (1 + (window & 7) / 8) : 0;
    at += 5 + Number(hasWindow) + ([0, 1, 2, 4][flags & 3] ?? 0);
    const sizeBytes = data.subarray(at, (at += [Number(!hasWindow), 2, 4, 8][flags >> 6] ?? 0));
    const contentSize =
      sizeBytes.reduceRight((sum, byte) => sum * 256 + byte, 0) + (sizeBytes.length === 2 ? 256 : 0);
    for (let isLast = false; !isLast;) {
      const header = data.readUIntLE(at, 3);
      const isOneByteRepeated = ((header >> 1) & 3) === 1;
      isLast = (header & 1) === 1;
      at += 3 + (isOneByteRepeated ? 1 : header >> 3);
    }
    const hasChecksum = (flags & 4) !== 0;
    if (hasChecksum) at += 4;
    yield { frame: data.subarray(start, at), contentSize, windowSize };
  }
}

import { Refusal } from '#hacp';

/** How much gzip data is unpacked at a time. It can grow about a thousandfold. */
const SLICE_BYTES = 32 * 1024;

/** Passes bytes through, unpacking them if they are gzip. No JSON text starts with gzip's first byte. */
export async function* gunzipIfPacked(source: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  let unpacker: Unpacker | false | undefined;
  try {
    for await (const chunk of source) {
      if (chunk.length === 0) continue;
      unpacker ??= chunk[0] === 0x1f && new Unpacker();
      if (!unpacker) yield chunk;
      else
        for (let at = 0; at < chunk.length; at += SLICE_BYTES)
          yield* await unpacker.write(chunk.subarray(at, at + SLICE_BYTES));
    }
    if (unpacker) yield* await unpacker.end();
  } finally {
    if (unpacker) unpacker.abort();
  }
}

/**
 * A `DecompressionStream` that is fed by hand. Piping into one gives no back-pressure in Node.js 20, whose queues count
 * chunks where they mean bytes, so a slow reader would end up with the whole input in memory.
 */
class Unpacker {
  private readonly writer: WritableStreamDefaultWriter<Uint8Array<ArrayBuffer>>;
  private readonly output: Uint8Array[] = [];
  private readonly drained: Promise<void>;

  constructor() {
    const { readable, writable } = new DecompressionStream('gzip');
    this.writer = writable.getWriter();
    this.drained = readable.pipeTo(new WritableStream({ write: (chunk) => void this.output.push(chunk) }));
    // A failure is reported by the next `write` or by `end`.
    this.drained.catch(() => undefined);
  }

  /** Gives whatever has been unpacked since the last call. */
  write(bytes: Uint8Array): Promise<Uint8Array[]> {
    return this.outputAfter(this.writer.write(bytes as Uint8Array<ArrayBuffer>));
  }

  end(): Promise<Uint8Array[]> {
    return this.outputAfter(Promise.all([this.writer.close(), this.drained]));
  }

  abort(): void {
    this.writer.abort().catch(() => undefined);
  }

  private async outputAfter(step: Promise<unknown>): Promise<Uint8Array[]> {
    try {
      await step;
    } catch (cause) {
      throw new Refusal('BUNDLE_MALFORMED', 'the gzip data is damaged or cut off', { cause });
    }
    return this.output.splice(0);
  }
}

import { utf8 } from '#bytes';
import { Uint32List } from './uint32-list.js';

const TEXTS_PER_BLOCK = 256;
const COMMA = 0x2c;
/** The most that one count of shared bytes can say. */
const MAX_SHARED = 255;

const decoder = new TextDecoder('utf-8', { ignoreBOM: true });

interface Block {
  /** The block's first text, against which all of them are encoded. */
  model: Uint8Array;
  bytes: Uint8Array;
}

/**
 * A list of millions of similar JSON texts, outside the JavaScript heap and in a fraction of their size.
 *
 * It uses front coding. A text is cut after each comma, and each piece is stored as one byte that counts what it shares
 * with the start of the same piece of a model text, and then the rest. So member names, common prefixes and repeated
 * values take almost no room. Any text without lone surrogates comes back unchanged, and `JSON.stringify` writes none.
 *
 * @example
 * const list = new PackedJson();
 * list.at(list.push('{"a":1}')); // '{"a":1}'
 */
export class PackedJson {
  private readonly blocks: Block[] = [];
  /** Where each text ends in its block. */
  private readonly ends = new Uint32List();
  private count = 0;

  get size(): number {
    return this.count;
  }

  /** Gives the text's position. */
  push(json: string): number {
    const text = utf8(json);
    const start = this.startOf(this.count);
    const block = this.blocks[this.blockOf(this.count)] ?? this.newBlock(text);
    // At worst every byte is a comma, and needs a count of its own.
    const room = start + 2 * text.length;
    if (block.bytes.length < room) block.bytes = resized(block.bytes, Math.max(room, 2 * start));
    const end = encode(text, block, start);
    this.ends.set(this.count++, end);
    if (this.count % TEXTS_PER_BLOCK === 0) block.bytes = resized(block.bytes, end);
    return this.count - 1;
  }

  at(position: number): string {
    const block = position < this.count && this.blocks[this.blockOf(position)];
    if (!block) throw new RangeError(`no text at position ${position}`);
    return decoder.decode(decode(block, this.startOf(position), this.ends.get(position)));
  }

  /** Forgets all but the first `size` texts. */
  truncate(size: number): void {
    this.count = Math.min(this.count, size);
    this.blocks.length = Math.ceil(this.count / TEXTS_PER_BLOCK);
  }

  private newBlock(first: Uint8Array): Block {
    // A copy, since `utf8` may give a view that keeps a larger, shared buffer alive.
    const block = { model: new Uint8Array(first), bytes: new Uint8Array(8192) };
    this.blocks.push(block);
    return block;
  }

  private blockOf(position: number): number {
    return Math.floor(position / TEXTS_PER_BLOCK);
  }

  private startOf(position: number): number {
    return position % TEXTS_PER_BLOCK === 0 ? 0 : this.ends.get(position - 1);
  }
}

/** Writes a text into a block from `start`, and gives where it ends. */
function encode(text: Uint8Array, { model, bytes }: Block, start: number): number {
  let end = start;
  for (let at = 0, inModel = 0; at < text.length;) {
    const limit = Math.min(MAX_SHARED, text.length - at, model.length - inModel);
    let shared = 0;
    for (; shared < limit; shared++) {
      const byte = text[at + shared];
      if (byte === COMMA || byte !== model[inModel + shared]) break;
    }
    bytes[end++] = shared;
    at += shared;
    for (let byte = 0; byte !== COMMA && at < text.length;) bytes[end++] = byte = text[at++] ?? 0;
    inModel = nextPiece(model, inModel + shared);
  }
  return end;
}

let output = new Uint8Array(1024);

/** The inverse of `encode`. The result is overwritten by the next call. */
function decode({ model, bytes }: Block, start: number, end: number): Uint8Array {
  const room = model.length + end - start;
  if (output.length < room) output = new Uint8Array(room);
  let length = 0;
  for (let at = start, inModel = 0; at < end;) {
    for (let shared = bytes[at++] ?? 0; shared > 0; shared--) output[length++] = model[inModel++] ?? 0;
    for (let byte = 0; byte !== COMMA && at < end;) output[length++] = byte = bytes[at++] ?? 0;
    inModel = nextPiece(model, inModel);
  }
  return output.subarray(0, length);
}

function nextPiece(model: Uint8Array, from: number): number {
  let at = from;
  while (at < model.length) if (model[at++] === COMMA) break;
  return at;
}

function resized(bytes: Uint8Array, length: number): Uint8Array {
  const copy = new Uint8Array(length);
  copy.set(bytes.subarray(0, length));
  return copy;
}

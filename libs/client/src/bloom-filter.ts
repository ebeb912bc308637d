/** Blocks of eight 32-bit words make 4 MiB. With a million texts in them, fewer than 1 in 10,000 others pass. */
const BLOCK_BITS = 17;
const WORDS = 8;

const { imul } = Math;

/**
 * A text's hash for any filter: 17 bits that choose a block, above 32 that choose the bits in it. It is two runs of
 * FNV-1a, with different primes. Anyone can make it collide, which costs a look-up and changes no answer.
 */
export function bloomHash(text: string): number {
  let high = 0x811c9dc5;
  let low = high;
  for (let i = 0; i < text.length; i++) {
    const unit = text.charCodeAt(i);
    high = imul(high ^ unit, 0x01000193);
    low = imul(low ^ unit, 0x5bd1e995);
  }
  return (mix(high) >>> (32 - BLOCK_BITS)) * 2 ** 32 + (mix(low) >>> 0);
}

/**
 * Rules out nearly all texts that were never added, far sooner than a look-up could, and never one that was. It is a
 * split block Bloom filter: a text sets one bit in each word of one block, so a test reads one place in memory.
 */
export class BloomFilter {
  private readonly words = new Int32Array(WORDS * 2 ** BLOCK_BITS);

  add(hash: number): void {
    const start = blockOf(hash);
    for (let i = 0; i < WORDS; i++) this.words[start + i] = (this.words[start + i] ?? 0) | bitOf(hash, i);
  }

  mayHold(hash: number): boolean {
    const start = blockOf(hash);
    for (let i = 0; i < WORDS; i++) if (((this.words[start + i] ?? -1) & bitOf(hash, i)) === 0) return false;
    return true;
  }
}

const mix = (n: number): number => imul(n ^ (n >>> 16), 0x85ebca6b);
const blockOf = (hash: number): number => WORDS * Math.floor(hash / 2 ** 32);
const bitOf = (hash: number, word: number): number => 1 << (mix(imul(hash | 0, 2 * word + 1)) >>> 27);

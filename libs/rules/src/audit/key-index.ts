import { sha256, toHex } from '#bytes';
import { Uint32List } from './uint32-list.js';

/** A fingerprint is four 32-bit words. */
const WORDS = 4;
const SURROGATE = /[\ud800-\udfff]/;

/**
 * A hash table for millions of string keys, at about 25 bytes each and outside the JavaScript heap. Each key that is
 * added gets the next position, from 0, under which the caller may keep a value. A key may be added many times.
 *
 * It holds no keys, only fingerprints: 128 bits of SHA-256 over a random secret and the key. The secret never leaves
 * the table, so whoever chooses the keys can neither search for a collision nor crowd one bucket. Among a billion keys,
 * the chance of any collision is below 10^-20.
 *
 * @example
 * const index = new KeyIndex();
 * index.add('a'); // 0
 * index.positionsOf('a'); // [0]
 */
export class KeyIndex {
  private readonly secret = toHex(crypto.getRandomValues(new Uint8Array(16)));
  private readonly fingerprints = new Uint32List();
  /** Each bucket is a linked list, newest first. A link is a position plus 1, and 0 ends the list. */
  private buckets = new Uint32Array(256);
  private readonly links = new Uint32List();
  /** The key last used, and its fingerprint, so that a look-up and then an `add` hash it once. */
  private key?: string;
  private readonly fingerprint = new Uint32Array(WORDS);
  private readonly fingerprintBytes = new Uint8Array(this.fingerprint.buffer);
  private count = 0;

  get size(): number {
    return this.count;
  }

  /** Gives the key's new position. */
  add(key: string): number {
    this.hash(key);
    const position = this.count;
    if (position === this.buckets.length) this.grow();
    for (let i = 0; i < WORDS; i++) this.fingerprints.set(position * WORDS + i, this.fingerprint[i] ?? 0);
    this.link(position);
    return this.count++;
  }

  /** Adds a key unless it is there already, and says whether it did. */
  addIfNew(key: string): boolean {
    if (this.has(key)) return false;
    this.add(key);
    return true;
  }

  has(key: string): boolean {
    return this.lastPositionOf(key) !== undefined;
  }

  lastPositionOf(key: string): number | undefined {
    if (this.count === 0) return undefined;
    this.hash(key);
    return this.findFrom(this.buckets[this.bucketOf(this.fingerprint[0] ?? 0)] ?? 0);
  }

  /** In the order added. */
  positionsOf(key: string): number[] {
    const positions: number[] = [];
    for (let at = this.lastPositionOf(key); at !== undefined; at = this.findFrom(this.links.get(at)))
      positions.push(at);
    return positions.reverse();
  }

  /** Forgets all but the first `size` keys. */
  truncate(size: number): void {
    while (this.count > size) {
      const position = --this.count;
      this.buckets[this.bucketAt(position)] = this.links.get(position);
    }
  }

  private hash(key: string): void {
    if (key === this.key) return;
    this.key = key;
    // UTF-8 gives every lone surrogate the same bytes. JSON escapes them, and so keeps them apart.
    const digest = sha256(this.secret + (SURROGATE.test(key) ? JSON.stringify(key) : `=${key}`));
    for (let i = 0; i < 4 * WORDS; i++) this.fingerprintBytes[i] = digest[i] ?? 0;
  }

  /** The first position, from this link on, that holds the current fingerprint. */
  private findFrom(start: number): number | undefined {
    for (let link = start; link !== 0; link = this.links.get(link - 1)) {
      let same = 0;
      while (same < WORDS && this.fingerprints.get((link - 1) * WORDS + same) === this.fingerprint[same])
        same++;
      if (same === WORDS) return link - 1;
    }
    return undefined;
  }

  private link(position: number): void {
    const bucket = this.bucketAt(position);
    this.links.set(position, this.buckets[bucket] ?? 0);
    this.buckets[bucket] = position + 1;
  }

  private grow(): void {
    // Past this size, a word's position in `fingerprints` would not fit in 32 bits.
    if (this.count * WORDS >= 2 ** 32) throw new RangeError(`an index holds at most ${this.count} keys`);
    this.buckets = new Uint32Array(2 * this.buckets.length);
    for (let position = 0; position < this.count; position++) this.link(position);
  }

  private bucketAt(position: number): number {
    return this.bucketOf(this.fingerprints.get(position * WORDS));
  }

  private bucketOf(firstWord: number): number {
    return firstWord & (this.buckets.length - 1);
  }
}

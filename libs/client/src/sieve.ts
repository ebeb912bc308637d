/** 2^25 bits are 4 MiB, of which a million texts set 3%. */
const BITS = 25;

/** A text's place in every sieve: the top of its FNV-1a hash, mixed. */
export function placeOf(text: string): number {
  let hash = 0x811c9dc5;
  for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193);
  return Math.imul(hash ^ (hash >>> 16), 0x85ebca6b) >>> (32 - BITS);
}

/** Rules out most texts that were never added, far sooner than a large `Map` can. It never rules out one that was. */
export class Sieve {
  private readonly bytes = new Uint8Array(2 ** BITS / 8);

  add(text: string): void {
    const place = placeOf(text);
    this.bytes[place >>> 3] = (this.bytes[place >>> 3] ?? 0) | (1 << (place & 7));
  }

  mayHold(place: number): boolean {
    return ((this.bytes[place >>> 3] ?? 0xff) & (1 << (place & 7))) !== 0;
  }
}

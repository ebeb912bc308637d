import { hash } from 'node:crypto';

// The Node.js side of `#bytes`. `bytes.portable.ts` gives the same results everywhere else.

const view = (bytes: Uint8Array): Buffer =>
  Buffer.isBuffer(bytes) ? bytes : Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);

export function sha256(data: Uint8Array | string): Uint8Array {
  // Asked for a Buffer, Node.js makes a separate allocation that costs more than the hashing. So the digest comes as a
  // string, and is copied into pooled memory.
  const digest = hash('sha256', data, 'binary');
  const bytes = Buffer.allocUnsafe(32);
  for (let i = 0; i < 32; i++) bytes[i] = digest.charCodeAt(i);
  return bytes;
}

export const sha256Base64Url = (data: Uint8Array | string): string => hash('sha256', data, 'base64url');
export const utf8 = (text: string): Uint8Array => Buffer.from(text);
export const concat = (...parts: Uint8Array[]): Uint8Array => Buffer.concat(parts);
export const equalBytes = (a: Uint8Array, b: Uint8Array): boolean => Buffer.compare(a, b) === 0;
export const toHex = (bytes: Uint8Array): string => view(bytes).toString('hex');
export const toBase64 = (bytes: Uint8Array): string => view(bytes).toString('base64');
export const toBase64Url = (bytes: Uint8Array): string => view(bytes).toString('base64url');

/** Padded standard base64. Any other spelling of the same bytes gives `undefined`. */
export const fromBase64 = (text: string): Uint8Array | undefined => decodeExactly(text, 'base64');

/** Unpadded base64url. Any other spelling of the same bytes gives `undefined`. */
export const fromBase64Url = (text: string): Uint8Array | undefined => decodeExactly(text, 'base64url');

function decodeExactly(text: string, encoding: 'base64' | 'base64url'): Uint8Array | undefined {
  const bytes = Buffer.from(text, encoding);
  return bytes.toString(encoding) === text ? bytes : undefined;
}

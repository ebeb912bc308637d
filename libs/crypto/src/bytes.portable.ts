import { sha256 as hash } from '@noble/hashes/sha2.js';
import { base64, base64urlnopad, type BytesCoder } from '@scure/base';

export { bytesToHex as toHex, concatBytes as concat } from '@noble/hashes/utils.js';

const encoder = new TextEncoder();

export const utf8 = (text: string): Uint8Array => encoder.encode(text);
export const sha256 = (data: Uint8Array | string): Uint8Array =>
  hash(typeof data === 'string' ? utf8(data) : data);
export const sha256Base64Url = (data: Uint8Array | string): string => toBase64Url(sha256(data));
export const equalBytes = (a: Uint8Array, b: Uint8Array): boolean =>
  a.length === b.length && a.every((byte, i) => byte === b[i]);
export const toBase64 = (bytes: Uint8Array): string => base64.encode(bytes);
export const toBase64Url = (bytes: Uint8Array): string => base64urlnopad.encode(bytes);
export const fromBase64 = (text: string): Uint8Array | undefined => decodeExactly(text, base64);
export const fromBase64Url = (text: string): Uint8Array | undefined => decodeExactly(text, base64urlnopad);

function decodeExactly(text: string, coder: BytesCoder): Uint8Array | undefined {
  try {
    const bytes = coder.decode(text);
    return coder.encode(bytes) === text ? bytes : undefined;
  } catch {
    return undefined;
  }
}

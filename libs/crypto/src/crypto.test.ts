import { createHash, randomBytes, sign } from 'node:crypto';
import { jest } from '@jest/globals';
import { Point } from '@noble/ed25519';
import fc from 'fast-check';
import * as nodeBytes from './bytes.node.js';
import * as portableBytes from './bytes.portable.js';
import * as node from './ed25519.node.js';
import * as portable from './ed25519.portable.js';
import { keyPair } from './key-pair.node.js';
import { isStrongPublicKey } from './signature.js';

jest.resetModules();
jest.unstable_mockModule('./sodium.node.js', () => ({ sodium: undefined }));
const withoutSodium = { ...(await import('./ed25519.node.js')), ...(await import('./key-pair.node.js')) };

const hex = (bytes) => bytes && Buffer.from(bytes).toString('hex');

test('both byte implementations agree', () => {
  const encoded = fc.stringMatching(/^[AQgwB+/_= -]{0,8}$/);
  fc.assert(
    fc.property(fc.uint8Array(), fc.string({ unit: 'binary' }), encoded, (bytes, text, maybe) => {
      const results = (b) => [
        hex(b.sha256(bytes)),
        b.sha256Base64Url(text),
        hex(b.utf8(text)),
        b.toHex(bytes),
        b.toBase64(bytes),
        b.toBase64Url(bytes),
        hex(b.fromBase64(maybe)),
        hex(b.fromBase64Url(maybe)),
        hex(b.fromBase64(b.toBase64(bytes))),
        hex(b.concat(bytes, bytes)),
      ];
      expect(results(portableBytes)).toEqual(results(nodeBytes));
    }),
    { seed: 1, numRuns: 500 },
  );
});

const ORDER = Point.CURVE().n;
const TORSION = Point.fromHex('c7176a703d4dd84fba3c0b760d10670f2a2053fa2c39ccc64ec7fd7792ac037a');
const toScalar = (bytes) => BigInt(`0x${Buffer.from(bytes).reverse().toString('hex')}`);
const toBytes = (n) => Buffer.from(n.toString(16).padStart(64, '0'), 'hex').reverse();
const message = Buffer.from('message');
const secret = 12345n;
const publicKey = Point.BASE.multiply(secret).toBytes();

function craft(r, R, extra = 0n) {
  const k = toScalar(createHash('sha512').update(R.toBytes()).update(publicKey).update(message).digest());
  return Buffer.concat([R.toBytes(), toBytes(((r + k * secret) % ORDER) + extra)]);
}

describe.each([
  ['node', node.verifySignature],
  ['node, without libsodium', withoutSodium.verifySignature],
  ['portable', portable.verifySignature],
])('the %s checker', (_, verify) => {
  test.each([
    ['an honest signature', craft(7n, Point.BASE.multiply(7n)), true],
    ['R with a small-order part', craft(7n, Point.BASE.multiply(7n).add(TORSION)), false],
    ['R of small order', craft(0n, TORSION), false],
    ['R the neutral point', craft(0n, Point.ZERO), false],
    ['S not reduced', craft(7n, Point.BASE.multiply(7n), ORDER), false],
    ['63 bytes', craft(7n, Point.BASE.multiply(7n)).subarray(1), false],
    ['noise', randomBytes(64), false],
  ])('%s', async (_name, signature, valid) => {
    expect(await verify(publicKey, message, signature)).toBe(valid);
  });
});

test('libsodium and node:crypto make the same signature', () => {
  const { privateKey } = keyPair();
  for (const wrap of [keyPair, withoutSodium.keyPair])
    expect(hex(wrap(privateKey).sign(message))).toBe(hex(sign(null, message, privateKey)));
});

test('only keys of prime order are strong', () => {
  expect(isStrongPublicKey(keyPair().publicKey)).toBe(true);
  const weak = [Point.ZERO, TORSION, Point.BASE.add(TORSION)].map((point) => point.toBytes());
  expect([...weak, Buffer.alloc(32, 0xff), Buffer.alloc(31)].filter(isStrongPublicKey)).toEqual([]);
});

import { createPrivateKey } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { keyPair } from '#key-pair';

export const vectorPath = (name) => fileURLToPath(new URL(`../vectors/hacp/${name}`, import.meta.url));
const read = (name) => readFileSync(vectorPath(name), 'utf8');

export const keyFiles = JSON.parse(read('keys.json'));
export const keys = keyFiles.map(({ privateKeyJwk, ...key }) => key);
export const records = read('records.ndjson')
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line));
export const invalid = JSON.parse(read('invalid.json'));
export const verdicts = JSON.parse(read('verdicts.json'));

/** The record on a line of records.ndjson, counted from 1. */
export const line = (number) => records[number - 1];

export function signerFor(verificationMethod) {
  const { privateKeyJwk } = keyFiles.find((key) => key.verificationMethod === verificationMethod);
  return { verificationMethod, sign: keyPair(createPrivateKey({ key: privateKeyJwk, format: 'jwk' })).sign };
}

import { hash } from 'node:crypto';
import type { LookupKey } from '#storage';

export const KEY_BYTES = 20;

/** A text's lookup key, in the form that `keyText` gives. It hashes the JSON form, in which lone surrogates stay distinct. */
export const lookupText = (text: string): string =>
  hash('sha256', JSON.stringify(text), 'binary').slice(0, KEY_BYTES);

export const lookupKey = (text: string): LookupKey => keyFromText(lookupText(text));

/** A lookup key in a form that a `Map` or `Set` can compare. */
export const keyText = (key: LookupKey): string =>
  Buffer.from(key.buffer, key.byteOffset, key.length).toString('latin1');

export const keyFromText = (text: string): LookupKey => Buffer.from(text, 'latin1');

/** The `issuer` of a status fact that the operator logged. No party has the empty id. */
export const OPERATOR = '';

/** The `target` of the status fact that says that a Decision is superseded. */
export const supersessionOf = (decisionId: string): string => `supersession ${decisionId}`;

/** The lookup key of the text that has this digest. Both hash the text's JSON form. */
export const keyOfDigest = (digest: string): LookupKey =>
  Buffer.from(digest.slice('sha256:'.length), 'base64url').subarray(0, KEY_BYTES);

import { hash } from 'node:crypto';
import type { LookupKey } from '#storage';

/** 160 bits of a hash over the JSON form, in which lone surrogates stay distinct. As `keyText`. */
export const lookupText = (text: string): string =>
  hash('sha256', JSON.stringify(text), 'binary').slice(0, 20);

export const lookupKey = (text: string): LookupKey => keyFromText(lookupText(text));

/** A lookup key in a form that a `Map` or `Set` can compare. */
export const keyText = (key: LookupKey): string =>
  Buffer.from(key.buffer, key.byteOffset, key.length).toString('latin1');

export const keyFromText = (text: string): LookupKey => Buffer.from(text, 'latin1');

/** The `issuer` of a mark that the operator made. No party has the empty id. */
export const OPERATOR = '';

/** The `target` of a mark that says that a Decision is superseded. */
export const supersessionOf = (decisionId: string): string => `supersession ${decisionId}`;

/** The name under which every erasure is mentioned, so that all can be found without a scan. */
export const ERASURES = 'coop-erasure';

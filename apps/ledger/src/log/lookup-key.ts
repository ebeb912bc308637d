import { sha256 } from '#bytes';
import type { LookupKey } from '#storage';

/** 160 bits of a hash over the JSON form, in which lone surrogates stay distinct. */
export const lookupKey = (text: string): LookupKey => sha256(JSON.stringify(text)).subarray(0, 20);

/** A lookup key in a form that a `Map` or `Set` can compare. */
export const keyText = (key: LookupKey): string =>
  Buffer.from(key.buffer, key.byteOffset, key.length).toString('latin1');

/** The `issuer` of a mark that the operator made. No party has the empty id. */
export const OPERATOR = '';

/** The `target` of a mark that says that a Decision is superseded. */
export const supersessionOf = (decisionId: string): string => `supersession ${decisionId}`;

/** The name under which every erasure is mentioned, so that all can be found without a scan. */
export const ERASURES = 'coop-erasure';

import { MAX_DEPTH, proofOf, Refusal } from '#hacp';
import { isSigned, type Content } from './entry.js';
import { isOverlongId, MAX_ID_BYTES } from './id-limit.js';
import { MAX_VOUCHED_KEYS } from './kinds/personal-key.js';
import { definitionOf } from './kinds/registry.js';
import { MAX_REVIEWS_PER_ENVELOPE } from './kinds/review.js';

export { isOverlongId };

/** What one request may hold. The discovery document publishes these. */
export const LIMITS = {
  recordBytes: 256 * 1024,
  coopEntryBytes: 512 * 1024,
  nestingDepth: MAX_DEPTH,
  idBytes: MAX_ID_BYTES,
  listItems: 1000,
  timeCharacters: 64,
  linesPerRequest: 100_000,
  idsPerStatusRequest: 1000,
  itemsPerPage: 1000,
  vouchedKeysPerPerson: MAX_VOUCHED_KEYS,
  reviewsPerEnvelope: MAX_REVIEWS_PER_ENVELOPE,
} as const;

/** A member that is over a limit. */
export interface Excess {
  refusal: Refusal;
  /** Present if the member only names an object, a party or a key. It is allowed if the log holds that name already. */
  name?: string;
}

/**
 * What in a record is over the limits on ids, lists and times. These are the members that the ledger indexes, or
 * repeats in its answers. A signer is not among them, since it was checked with its key.
 *
 * The limits apply to admission alone: whatever is in a log is read and verified as it is.
 *
 * @example
 * const [excess] = excessesOf(contentOf(envelope));
 * if (excess) throw excess.refusal;
 */
export function excessesOf(content: Content): Excess[] {
  const { ids = {}, names = {}, lists = {}, times = {} } = definitionOf(content).limited(content.record);
  if (isSigned(content)) {
    const proof = proofOf(content.record);
    [ids.id, times['proof.createdAt']] = [content.record.id, proof.createdAt];
  }
  const excesses: Excess[] = [];
  const add = (member: string, limit: string, name?: string) =>
    excesses.push({ refusal: new Refusal('TOO_LARGE', `${member}: over the limit of ${limit}`), name });
  // Every record passes through here, and `for...in` spares it the arrays that `Object.entries` makes.
  for (const member in lists)
    if ((lists[member]?.length ?? 0) > LIMITS.listItems) add(member, `${LIMITS.listItems} items`);
  for (const member in times)
    if ((times[member]?.length ?? 0) > LIMITS.timeCharacters)
      add(member, `${LIMITS.timeCharacters} characters for a time`);
  for (const member in ids)
    if (isOverlongId(ids[member] ?? '')) add(member, `${LIMITS.idBytes} bytes for an id`);
  for (const member in names) {
    const value = names[member] ?? [];
    for (const name of typeof value === 'string' ? [value] : value)
      if (isOverlongId(name)) add(member, `${LIMITS.idBytes} bytes for an id`, name);
  }
  return excesses;
}

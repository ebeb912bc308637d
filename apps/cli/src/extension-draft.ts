import { APPROVAL_LIMITS } from '#approvals';
import {
  digestOf,
  ExtensionRecord,
  newExtensionHeader,
  parseRecord,
  quote,
  type ExtensionType,
  type Review,
  type Unsigned,
} from '#hacp';
import { about, readJsonFile } from './input.js';
import type { Identity } from './key-file.js';
import { wrongCall } from './output.js';
import { receiptInReply } from './record-file.js';

/** Completes a draft of a reservation, an outcome or a review. `aboutFile` holds its envelope or a Receipt of that. */
export async function extensionDraft(
  type: ExtensionType,
  terms: Record<string, unknown>,
  { controller }: Identity,
  aboutFile?: string,
): Promise<Unsigned<Review>> {
  // Only the first outcome or review counts, so one that was signed with a misspelt member could not be corrected.
  const { shape = {} } = ExtensionRecord.options.find((each) => each.shape.type.value === type) ?? {};
  const stray = Object.keys(terms).find((name) => !Object.hasOwn(shape, name));
  if (stray !== undefined) throw wrongCall(`the draft has ${quote(stray)}, which no ${type} has`);
  if (aboutFile === undefined && terms.actionDigest === undefined)
    throw wrongCall('the draft has no actionDigest: give the envelope or its Receipt with --about');

  const completed = await withDigests(type, terms, aboutFile);
  const notAfter = new Date(Date.now() + 1000 * APPROVAL_LIMITS.defaultApprovalSeconds).toISOString();
  const defaults = type === 'review' ? { reviewer: controller, notAfter } : { verifier: controller };
  // The shape is checked once it is signed.
  return { ...newExtensionHeader(type), ...defaults, ...completed } as unknown as Unsigned<Review>;
}

/** Adds to a draft the digests of the envelope or Receipt in `aboutFile`, if there is one. */
export async function withDigests(
  type: string,
  terms: Record<string, unknown>,
  aboutFile?: string,
): Promise<Record<string, unknown>> {
  if (aboutFile === undefined) return terms;
  const digests = await digestsIn(aboutFile, type);
  for (const [name, digest] of Object.entries(digests))
    if ((terms[name] ?? digest) !== digest)
      throw wrongCall(`the draft's ${name} is not that of ${aboutFile}`);
  return { ...terms, ...digests };
}

async function digestsIn(file: string, type: string): Promise<Record<string, string>> {
  const value = await readJsonFile(file);
  const record = about(file, () => parseRecord(receiptInReply(value) ?? value));
  if (type === 'review') {
    if (record.type === 'receipt' && record.verdict === 'REVIEW')
      return { actionDigest: record.actionDigest, receiptDigest: digestOf(record) };
    throw wrongCall(`--about ${file}: a review answers a Receipt whose verdict is REVIEW`);
  }
  if (record.type === 'receipt') return { actionDigest: record.actionDigest };
  if (record.type === 'action-envelope') return { actionDigest: digestOf(record) };
  throw wrongCall(`--about ${file}: it holds a ${record.type}, and not an envelope or a Receipt`);
}

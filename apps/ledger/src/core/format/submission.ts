import { randomBytes } from 'node:crypto';
import { tooLarge } from '#api';
import { bodyJson } from '#evidence';
import { canonicalJson, digestOfBytes } from '#hacp';
import type { RecordedChain, RequestOptions, ReservationClaim } from '#kinds';
import { LIMITS, parseContent, type Content } from '#rules';
import type { ReadModels } from '#storage';
import type { CoopHeader } from './event.js';

/** A record made ready for the log. Everything here is independent of the log, so workers can compute it. */
export interface Prepared {
  bodyJson: string;
  bodyDigest: string;
  recordDigest: string;
  submitter: string;
  salt: string;
}

export interface Submission extends Prepared {
  content: Content;
  request?: RequestOptions;
  /** For a step of a rotation: the index of the last `ledger-key` entry in the log that it was checked against, or 0. */
  afterStep?: number;
  /** For an erasure: whether any of its chains was live, and how to find what has been logged under them since. */
  erases?: {
    isLive: boolean;
    changeBefore(lastErasure: number, db: ReadModels): Promise<string | undefined>;
  };
  /** For a Co-Op entry: what is stored in place of `bodyJson`. */
  encrypted?: { header: CoopHeader; ciphertext: Uint8Array };
  /** For a reservation: its envelope, which is logged with it, and that envelope's chain with the size of its records. */
  reserves?: { envelope: Submission; authority: RecordedChain; authorityBytes: number };
}

/** What a submission claims, if it is a reservation that has come with its own envelope and chain. */
export function claimOf({ content, reserves }: Submission): ReservationClaim | undefined {
  if (content.kind !== 'reservation' || reserves?.envelope.content.kind !== 'action-envelope')
    return undefined;
  const [reservation, envelope, { authority }] = [content.record, reserves.envelope.content.record, reserves];
  const belong =
    reservation.actionDigest === reserves.envelope.recordDigest && envelope.mandateRef === authority.leaf.id;
  return belong ? { reservation, envelope, authority } : undefined;
}

const SALT_BYTES = 16;
let entropy = Buffer.alloc(0);

/** `recordJson` must be canonical. */
export function prepare(
  recordJson: string,
  submitter: string,
  maxBytes: number = LIMITS.recordBytes,
): Prepared {
  if (Buffer.byteLength(recordJson) > maxBytes) throw tooLarge(maxBytes);
  const salt = newSalt();
  const body = bodyJson(recordJson, submitter, salt);
  return {
    bodyJson: body,
    bodyDigest: digestOfBytes(body),
    recordDigest: digestOfBytes(recordJson),
    submitter,
    salt,
  };
}

/** Throws a `Refusal` unless the record has its kind's shape. Once logged, it would spoil every bundle that held it. */
export function submissionOf(content: Content, submitter: string, maxBytes?: number): Submission {
  parseContent(content.kind, content.record);
  return { content, ...prepare(canonicalJson(content.record), submitter, maxBytes) };
}

function newSalt(): string {
  if (entropy.length === 0) entropy = randomBytes(256 * SALT_BYTES);
  const salt = entropy.toString('base64url', 0, SALT_BYTES);
  entropy = entropy.subarray(SALT_BYTES);
  return salt;
}

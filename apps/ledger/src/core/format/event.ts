import { z } from 'zod';
import { Unavailable } from '#api';
import { Leaf, recordJsonIn, shapeTest, type Body } from '#evidence';
import { canonicalJson, digestOf, digestOfBytes } from '#hacp';
import { FeedItem, type Content, type Entry } from '#rules';
import { leafHash, type Hash } from '#tlog';
import { corrupt } from './damage.js';

// The stored form of an entry: a header, the leaf and the body, as canonical JSON on a line each.

const BatchRoots = z.strictObject({
  root: z.string(),
  feedRoot: z.string(),
  /** The index of the last `ledger-key` entry. A release that knows no rotation cannot read it, and so stops signing. */
  ledgerKey: z.int().min(1).optional(),
  /** The index of the last `erasure` entry. It stops a release that knows no erasure in the same way. */
  erasure: z.int().min(1).optional(),
});

/** The roots of both trees after a batch. The batch's last event stores them, unsigned, as the header's `seal`. */
export type BatchRoots = z.infer<typeof BatchRoots>;

/**
 * What projection needs of an encrypted Co-Op entry. `fingerprint` tells a repeat and `interactions` joins entries;
 * both are keyed hashes, which mean nothing once the session's key is gone. `check` covers these and the ciphertext.
 */
const CoopHeader = z.strictObject({
  session: z.string(),
  fingerprint: z.string(),
  interactions: z.array(z.string()),
  check: z.string(),
});
export type CoopHeader = z.infer<typeof CoopHeader>;

export const checkOf = (
  { session, fingerprint, interactions }: Omit<CoopHeader, 'check'>,
  ciphertext: Uint8Array,
): string => digestOf([session, fingerprint, interactions, digestOfBytes(ciphertext)]);

const Header = z.strictObject({
  v: z.literal(1),
  coop: CoopHeader.optional(),
  /** For a reservation: the index of its envelope, unless that is the entry just before. */
  envelope: z.int().min(0).optional(),
  /** For an event whose body is gone: the index of the entry that erased it. */
  erasure: z.int().min(1).optional(),
  feed: FeedItem.optional(),
  seal: BatchRoots.optional(),
});
export type Header = z.infer<typeof Header>;

export interface StoredEvent {
  header: Header;
  leaf: Leaf;
  leafBytes: Uint8Array;
  leafHash: Hash;
  entry: Entry;
  recordJson: string;
  submitter: string;
  salt: string;
  /** A Co-Op entry's body. Its record, submitter and salt are inside it, and empty here. */
  ciphertext?: Uint8Array;
}

const LF = 0x0a;
const [isHeader, isLeaf] = [shapeTest(Header), shapeTest(Leaf)];

const PLAIN_HEADER = canonicalJson({ v: 1 });

/** Whether a header holds nothing but its version, as most do. */
export const isPlain = ({ coop, envelope, feed, seal }: Header): boolean =>
  (coop ?? envelope ?? feed ?? seal) === undefined;

export function encodeEvent(header: Header, leafJson: string, body: string | Uint8Array): Uint8Array {
  const start = `${isPlain(header) ? PLAIN_HEADER : canonicalJson(header)}\n${leafJson}\n`;
  return typeof body === 'string' ? Buffer.from(start + body) : Buffer.concat([Buffer.from(start), body]);
}

/** Reads an event, and checks its body against its leaf. Checking the leaf against the tree is up to the caller. */
export function decodeEvent(data: Uint8Array, index: number): StoredEvent {
  const bytes = Buffer.from(data.buffer, data.byteOffset, data.length);
  const leafStart = bytes.indexOf(LF) + 1;
  const bodyStart = bytes.indexOf(LF, leafStart) + 1;
  const header = decodeHeader(bytes, index);
  const leafBytes = bytes.subarray(leafStart, bodyStart - 1);
  const leaf = decodeLine(isLeaf, leafBytes, index);

  const body = bytes.subarray(bodyStart);
  const { entry, recordJson, submitter, salt, ciphertext } =
    leaf.kind === 'coop' ? encryptedBody(body, header, leaf, index) : clearBody(body, leaf, index);
  return {
    header,
    leaf,
    leafBytes,
    leafHash: leafHash(leafBytes),
    entry,
    recordJson,
    submitter,
    salt,
    ciphertext,
  };
}

type DecodedBody = Pick<StoredEvent, 'entry' | 'recordJson' | 'submitter' | 'salt' | 'ciphertext'>;

function clearBody(body: Buffer, { kind, digest, recordedAt }: Leaf, index: number): DecodedBody {
  if (digestOfBytes(body) !== digest) throw corrupt(index, 'has a body that does not match its leaf');
  const text = body.toString();
  const { record, submitter, salt } = JSON.parse(text) as Body;
  return {
    entry: { kind, record, index, recordedAt } as Entry,
    recordJson: recordJsonIn(text),
    submitter,
    salt,
  };
}

function encryptedBody(
  ciphertext: Buffer,
  { coop }: Header,
  { recordedAt }: Leaf,
  index: number,
): DecodedBody {
  if (!coop || coop.check !== checkOf(coop, ciphertext))
    throw corrupt(index, 'has a ciphertext that does not match its header');
  const entry: Entry = { kind: 'coop', record: { session: coop.session }, index, recordedAt };
  return { entry, recordJson: '', submitter: '', salt: '', ciphertext };
}

/** The same leaf and body under another header. */
export const withHeader = (data: Uint8Array, header: Header): Uint8Array =>
  Buffer.concat([Buffer.from(canonicalJson(header)), data.subarray(data.indexOf(LF))]);

export const decodeHeader = (data: Uint8Array, index: number): Header =>
  decodeLine(isHeader, Buffer.from(data.buffer, data.byteOffset, Math.max(0, data.indexOf(LF))), index);

export function decodeLeaf(data: Uint8Array, index: number): Leaf {
  const start = data.indexOf(LF) + 1;
  return decodeLine(isLeaf, Buffer.from(data.subarray(start, data.indexOf(LF, start))), index);
}

function decodeLine<T>(fits: (value: unknown) => value is T, line: Buffer, index: number): T {
  let value: unknown;
  try {
    value = JSON.parse(line.toString());
  } catch {
    throw corrupt(index, 'is not JSON');
  }
  if (fits(value)) return value;
  throw new Unavailable(
    'EVENT_NOT_UNDERSTOOD',
    `stored event ${index} has a kind or format that this release does not know: it is damaged, or from a later release`,
  );
}

export const entryOf = ({ kind, record }: Content, index: number, { recordedAt }: Leaf): Entry =>
  ({ kind, record, index, recordedAt }) as Entry;

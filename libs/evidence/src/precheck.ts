import { z } from 'zod';
import { fromBase64Url, toBase64, utf8 } from '#bytes';
import {
  canonicalForms,
  canonicalJson,
  digestOfBytes,
  ExtensionRecord,
  HacpRecord,
  proofOf,
  publicKeyOf,
} from '#hacp';
import type { VerifySignature } from '#signature';
import { leafHash, type TreeHead } from '#tlog';
import { EntryLine } from './bundle-format.js';
import { checkBodyJson, leafProofChecker } from './leaf-proof.js';
import { bodyJson } from './leaf.js';
import { shapeTest } from './shape-test.js';

// Most of the work on a bundle needs no other line: an entry's shape, its inclusion proof, its digest and its signature.
// The precheck does that work ahead of the reader, on any thread. It only ever passes a line. One that it does not pass
// is checked in full by the reader, which names the fault.

/** Lines to precheck. It is plain data, which can be posted to another thread. */
export interface PrecheckBatch {
  tree: TreeHead;
  /** Each is JSON that `parseJson` has accepted. */
  texts: string[];
  /** For each line, the public key under which to try its record's signature, as base64url. */
  publicKeys: (string | undefined)[];
}

/** Says that a line is a well-formed entry of the tree, whose body is the logged one and holds a well-formed signed record. */
export interface Prechecked {
  /** The line's leaf hash in the bundle's digest, as base64. */
  lineHash: string;
  /** The record's `digestOf`, if it is an envelope. */
  envelopeDigest?: string;
  /** The public key that was tried, if the signature is good under it. Whose key that is remains to be checked. */
  signedBy?: string;
}

export type PrecheckResults = (Prechecked | undefined)[];

/**
 * What another thread runs for the option `offload` of `verifyBundle`.
 *
 * @example
 * parentPort.on('message', async (batch) => parentPort.postMessage(await precheck(batch, verifySignature)));
 */
export const precheck = (batch: PrecheckBatch, verify: VerifySignature): Promise<PrecheckResults> =>
  precheckValues(
    batch.texts.map((text): unknown => JSON.parse(text)),
    batch,
    verify,
  );

/** The same, for lines that are already parsed. */
export async function precheckValues(
  values: unknown[],
  { tree, publicKeys }: Omit<PrecheckBatch, 'texts'>,
  verify: VerifySignature,
): Promise<PrecheckResults> {
  const checkLeaf = leafProofChecker();
  const proven = values.map((value) => prove(value, tree, checkLeaf));
  const verdicts = proven.map((line, i) => {
    const x = publicKeys[i];
    if (!line?.signature || x === undefined) return false;
    return verify(publicKeyOf({ publicKeyJwk: { x } }), line.message, line.signature);
  });
  const isSigned = await Promise.all(verdicts.map((verdict) => Promise.resolve(verdict)));
  return proven.map(
    (line, i) =>
      line && {
        lineHash: line.lineHash,
        envelopeDigest: line.envelopeDigest,
        signedBy: isSigned[i] ? publicKeys[i] : undefined,
      },
  );
}

// A proof passes only if each hash is exactly the base64 of 32 bytes, so their pattern need not be tested as well.
const isEntryLine = shapeTest(EntryLine.extend({ inclusion: z.array(z.string()).max(64) }));
const isHacpRecord = shapeTest(HacpRecord);
const isExtensionRecord = shapeTest(ExtensionRecord);

/**
 * Canonical JSON is the largest cost after signatures. So the record and the leaf are each canonicalised once, and the
 * texts of the body, the line and the signing input are put together from those.
 */
function prove(line: unknown, tree: TreeHead, checkLeaf: ReturnType<typeof leafProofChecker>) {
  if (!isEntryLine(line) || !line.body || !hasOnlyKnownMembers(line)) return undefined;
  const { record, submitter, salt } = line.body;
  if (!(isHacpRecord(record) || isExtensionRecord(record)) || record.type !== line.leaf.kind)
    return undefined;
  const { json, signingInput } = canonicalForms(record);
  const [leaf, body] = [canonicalJson(line.leaf), bodyJson(json, submitter, salt)];
  try {
    checkLeaf(leaf, line, tree);
    checkBodyJson(body, line);
  } catch {
    return undefined;
  }
  return {
    lineHash: toBase64(leafHash(lineJson(line, body, leaf))),
    envelopeDigest: record.type === 'action-envelope' ? digestOfBytes(json) : undefined,
    message: utf8(signingInput),
    signature: fromBase64Url(proofOf(record).proofValue),
  };
}

/** A later release may add members to a line. The bundle's digest covers those too, and `lineJson` would miss them. */
const hasOnlyKnownMembers = (line: EntryLine): boolean =>
  Object.keys(line).length === 6 && Object.keys(line.body ?? {}).length === 3;

function lineJson({ inclusion, index, selected }: EntryLine, body: string, leaf: string): string {
  // Base64 needs no escaping.
  const hashes = inclusion.length === 0 ? '' : `"${inclusion.join('","')}"`;
  return `{"body":${body},"inclusion":[${hashes}],"index":${index},"leaf":${leaf},"selected":${selected},"type":"entry"}`;
}

import { fromBase64Url, toBase64Url, utf8 } from '#bytes';
import type { Sign, VerifySignature } from '#signature';
import { canonicalJson, digestOfBytes, withoutUndefined } from './canonical.js';
import type { SignedRecord, SignedType } from './extension-records.js';
import { PROOF_TYPE, type Attestation, type Decision, type Proof } from './schemas.js';

export const PURPOSES: Record<SignedType, string> = {
  decision: 'hacp:decision-attestation',
  mandate: 'hacp:mandate',
  'action-envelope': 'hacp:action',
  receipt: 'hacp:receipt',
  revocation: 'hacp:revocation',
  reservation: 'hacp-ledger:reservation',
  outcome: 'hacp-ledger:outcome',
  review: 'hacp-ledger:review',
};

/** What is being signed, for a KMS that decides by it. The reference SDK's signers expect it. */
export interface SigningContext {
  createdAt: string;
  purpose: string;
}

/** A key's id, and a callback that signs with it. */
export interface Signer {
  verificationMethod: string;
  sign(message: Uint8Array, context?: SigningContext): ReturnType<Sign>;
}

export type Unsigned<T> = T extends Decision ? Omit<T, 'attestation'> : Omit<T, 'proof'>;

export const proofOf = (record: SignedRecord): Proof =>
  record.type === 'decision' ? record.attestation.proof : record.proof;

/** The digest of what a record's signature covers. Unlike `digestOf`, nobody but the signer can change it. */
export const signedDigestOf = (record: SignedRecord): string =>
  digestOfBytes(signingInput(payloadOf(record), proofOf(record), PURPOSES[record.type]));

/**
 * Whether a record is signed by this key. Whether the key speaks for the record's signer is the caller's question.
 * A caller that has the record's `canonicalForms` can save work by passing them.
 *
 * @example
 * await hasValidProof(parseRecord(json), publicKey, verifySignature);
 */
export async function hasValidProof(
  record: SignedRecord,
  publicKey: Uint8Array,
  verify: VerifySignature,
  forms?: CanonicalForms,
): Promise<boolean> {
  const proof = proofOf(record);
  const text = () => forms?.signingInput ?? signingInput(payloadOf(record), proof, PURPOSES[record.type]);
  return checkSignatureOver(text, proof, publicKey, verify);
}

/** Signs any record but a Decision. */
export async function signRecord<T extends Unsigned<Exclude<SignedRecord, Decision>>>(
  payload: T,
  signer: Signer,
  at = new Date(),
): Promise<T & { proof: Proof }> {
  return {
    ...withoutUndefined(payload),
    proof: await createProof(payload, PURPOSES[payload.type], signer, at),
  };
}

/** Signs a Decision. HACP leaves `method` and `assuranceLevel` outside the signature. */
export async function signDecision(
  payload: Unsigned<Decision>,
  { method, assuranceLevel }: Pick<Attestation, 'method' | 'assuranceLevel'>,
  signer: Signer,
  at = new Date(),
): Promise<Decision> {
  const proof = await createProof(payload, PURPOSES.decision, signer, at);
  return {
    ...withoutUndefined(payload),
    attestation: { method, assuranceLevel, attestedAt: proof.createdAt, proof },
  };
}

export async function createProof(
  payload: object,
  purpose: string,
  signer: Signer,
  at: Date,
): Promise<Proof> {
  const options = {
    type: PROOF_TYPE,
    verificationMethod: signer.verificationMethod,
    createdAt: at.toISOString(),
  } as const;
  const signature = await signer.sign(utf8(signingInput(payload, options, purpose)), {
    createdAt: options.createdAt,
    purpose,
  });
  return { ...options, proofValue: toBase64Url(signature) };
}

export async function checkProof(
  payload: object,
  proof: Proof,
  purpose: string,
  publicKey: Uint8Array,
  verify: VerifySignature,
): Promise<boolean> {
  return checkSignatureOver(() => signingInput(payload, proof, purpose), proof, publicKey, verify);
}

function checkSignatureOver(
  text: () => string,
  proof: Proof,
  publicKey: Uint8Array,
  verify: VerifySignature,
): boolean | Promise<boolean> {
  const signature = fromBase64Url(proof.proofValue);
  if (proof.type !== PROOF_TYPE || !signature) return false;
  return verify(publicKey, utf8(text()), signature);
}

/** The two texts that are made from a record: one to hash and store, and one to check its signature against. */
export interface CanonicalForms {
  /** The same as `canonicalJson(record)`. */
  json: string;
  /** The text whose UTF-8 bytes the record's signature covers. */
  signingInput: string;
}

/**
 * Gives both forms of a parsed record for the cost of one. Each member is canonicalised once, and both texts are put
 * together from the pieces.
 *
 * @example
 * const { json, signingInput } = canonicalForms(parseRecord(value));
 */
export function canonicalForms(record: SignedRecord): CanonicalForms {
  const [proof, purpose] = [proofOf(record), PURPOSES[record.type]];
  const name = record.type === 'decision' ? 'attestation' : 'proof';
  // `null` marks the place of the one member that the signature leaves out.
  const around = splitAround(canonicalJson({ ...record, [name]: null }), `"${name}":null`);
  if (!around)
    return { json: canonicalJson(record), signingInput: signingInput(payloadOf(record), proof, purpose) };

  const unsignedJson = canonicalJson(record.type === 'decision' ? record.attestation : proof);
  const optionsJson = (name === 'proof' && optionsIn(unsignedJson, proof)) || optionsJsonOf(proof);
  return {
    json: `${around.before}"${name}":${unsignedJson}${around.after}`,
    signingInput: signingInputOf(joinWithout(around), optionsJson, purpose),
  };
}

/** The JSON of an object, on either side of one member. */
interface Around {
  before: string;
  after: string;
}

/** If the member's text occurs twice, one is nested and a search cannot tell which, so the answer is `undefined`. */
function splitAround(json: string, member: string): Around | undefined {
  const start = json.indexOf(member);
  if (start < 0 || json.includes(member, start + 1)) return undefined;
  return { before: json.slice(0, start), after: json.slice(start + member.length) };
}

const joinWithout = ({ before, after }: Around): string =>
  before.endsWith(',') ? before.slice(0, -1) + after : before + after.slice(after.startsWith(',') ? 1 : 0);

/** Cuts the signature out of a proof's canonical JSON, if what remains is exactly the signed options. */
function optionsIn(proofJson: string, proof: Proof): string | undefined {
  const { createdAt, type, verificationMethod, proofValue } = proof;
  if (Object.keys(proof).length !== 4 || !(createdAt && type && verificationMethod && proofValue))
    return undefined;
  const around = splitAround(proofJson, `"proofValue":${JSON.stringify(proofValue)}`);
  return around && joinWithout(around);
}

function payloadOf(record: SignedRecord): object {
  return { ...record, [record.type === 'decision' ? 'attestation' : 'proof']: undefined };
}

type ProofOptions = Omit<Proof, 'proofValue'>;

const optionsJsonOf = ({ createdAt, type, verificationMethod }: ProofOptions): string =>
  canonicalJson({ createdAt, type, verificationMethod });

const signingInput = (payload: object, proof: ProofOptions, purpose: string): string =>
  signingInputOf(canonicalJson(payload), optionsJsonOf(proof), purpose);

/** The canonical JSON of `{ domain, payload, proof, purpose }`, from parts that are already canonical. */
const signingInputOf = (payloadJson: string, optionsJson: string, purpose: string): string =>
  `{"domain":"HACP-0.1","payload":${payloadJson},"proof":${optionsJson},"purpose":${JSON.stringify(purpose)}}`;

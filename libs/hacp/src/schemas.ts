import { z } from 'zod';

export const HACP_VERSION = '0.1';
export const PROOF_TYPE = 'Ed25519Signature2020';

export const Id = z.string().min(1);
export const Time = z.iso.datetime({
  offset: true,
  error: 'expected an RFC 3339 time with a zone, such as 2026-09-12T18:42:00.000Z',
});
export const Digest = z.string().regex(/^sha256:[\w-]{43}$/, 'expected sha256: and 43 base64url characters');
export const Verdict = z.enum(['ALLOW', 'DENY', 'REVIEW']);

const Members = z.record(z.string(), z.unknown());
const IdSet = z.array(Id).refine((ids) => new Set(ids).size === ids.length, 'expected no repeats');

/** Closed, and with one spelling of the signature: anything looser gives one signed object many digests. */
export const Proof = z.strictObject({
  type: z.literal(PROOF_TYPE),
  verificationMethod: Id,
  createdAt: Time,
  proofValue: z.string().regex(/^[\w-]{85}[AQgw]$/, 'expected 64 bytes as unpadded base64url'),
});

const header = <T extends string>(type: T) => ({
  hacpVersion: z.literal(HACP_VERSION),
  type: z.literal(type),
  id: Id,
});

export const Attestation = z.looseObject({
  method: z.enum(['DIRECT_CONFIRMATION', 'ORGANIZATION_POLICY', 'SIGNED_SOURCE', 'WITNESSED_APPROVAL']),
  assuranceLevel: z.enum(['HACP_L0', 'HACP_L1', 'HACP_L2', 'HACP_L3']),
  attestedAt: Time,
  proof: Proof,
});

export const Decision = z.looseObject({
  ...header('decision'),
  state: z.literal('ATTESTED'),
  principal: z.looseObject({ id: Id, type: z.enum(['HUMAN', 'INSTITUTION']), organization: Id.optional() }),
  intent: z.looseObject({ type: Id, statement: z.string(), parameters: Members.optional() }),
  constraints: Members,
  evidence: z.array(
    z.looseObject({
      digest: Id,
      disclosure: z.enum(['DIGEST_ONLY', 'SELECTIVE', 'FULL']),
      mediaType: z.string(),
      source: z.string().optional(),
    }),
  ),
  fieldSources: z.array(
    z.looseObject({
      path: z.string().startsWith('/'),
      basis: z.enum(['ASSERTED', 'INFERRED']),
      evidenceDigest: Id.optional(),
      confidence: z.number().min(0).max(1).optional(),
    }),
  ),
  createdAt: Time,
  supersedes: IdSet.optional(),
  attestation: Attestation,
});

export const Mandate = z.looseObject({
  ...header('mandate'),
  issuer: Id,
  subject: Id,
  decisionRef: Id,
  parentMandateRef: Id.optional(),
  permissions: IdSet.min(1),
  constraints: Members,
  audience: IdSet.min(1),
  maxDelegationDepth: z.int().min(0),
  validFrom: Time,
  notAfter: Time,
  nonce: Id,
  proof: Proof,
});

// `mandateRef` may be empty in an envelope and its Receipt: the DENY that follows is evidence too.
export const ActionEnvelope = z.looseObject({
  ...header('action-envelope'),
  mandateRef: z.string(),
  agent: Id,
  action: z.looseObject({ type: Id, target: Id, parameters: Members }),
  nonce: Id,
  createdAt: Time,
  proof: Proof,
});

export const Receipt = z.looseObject({
  ...header('receipt'),
  verifier: Id,
  verdict: Verdict,
  actionDigest: Digest,
  mandateRef: z.string(),
  reasonCodes: z.array(z.string()),
  policyVersion: z.string(),
  evaluatedAt: Time,
  proof: Proof,
});

export const Revocation = z.looseObject({
  ...header('revocation'),
  issuer: Id,
  objectRef: Id,
  reason: z.string().min(1),
  effectiveAt: Time,
  createdAt: Time,
  proof: Proof,
});

export const HacpRecord = z.discriminatedUnion('type', [
  Decision,
  Mandate,
  ActionEnvelope,
  Receipt,
  Revocation,
]);
export const HACP_TYPES = ['decision', 'mandate', 'action-envelope', 'receipt', 'revocation'] as const;

/** The named members alone. Records may carry others, and `Omit` cannot see past an index signature. */
export type Named<T> = { [K in keyof T as string extends K ? never : K]: T[K] };

export type Verdict = z.infer<typeof Verdict>;
export type Proof = z.infer<typeof Proof>;
export type Attestation = Named<z.infer<typeof Attestation>>;
export type Decision = Named<z.infer<typeof Decision>>;
export type Mandate = Named<z.infer<typeof Mandate>>;
export type ActionEnvelope = Named<z.infer<typeof ActionEnvelope>>;
export type Receipt = Named<z.infer<typeof Receipt>>;
export type Revocation = Named<z.infer<typeof Revocation>>;
export type HacpRecord = Decision | Mandate | ActionEnvelope | Receipt | Revocation;
export type HacpType = HacpRecord['type'];

/** An HACP object as another library types it, such as the reference SDK. Whoever takes one has it checked. */
export interface ForeignRecord {
  hacpVersion: string;
  type: HacpType;
  id: string;
}

export type JsonValue = null | boolean | number | string | JsonValue[] | { [name: string]: JsonValue };
type JsonMembers = Record<string, JsonValue>;

// What came from JSON holds only JSON values. The reference SDK's types demand that this is said.
export type JsonMandate = Omit<Mandate, 'constraints'> & { constraints: JsonMembers };
export type JsonAction = { type: string; target: string; parameters: JsonMembers };
export type JsonDecision = Omit<Decision, 'constraints' | 'intent'> & {
  constraints: JsonMembers;
  intent: { [name: string]: unknown; type: string; statement: string; parameters?: JsonMembers };
};

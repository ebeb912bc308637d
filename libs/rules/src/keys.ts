import { z } from 'zod';
import { Id, Proof, Time } from '#hacp';

export const PublicKeyJwk = z.object({
  kty: z.literal('OKP'),
  crv: z.literal('Ed25519'),
  x: z.string().regex(/^[\w-]{42}[AEIMQUYcgkosw048]$/, 'expected 32 bytes as unpadded base64url'),
});

export const KeyRecord = z.object({
  verificationMethod: Id,
  controller: Id,
  publicKeyJwk: PublicKeyJwk,
  activatedAt: Time.optional(),
  audiences: z.array(Id).optional().describe('For a receiver: the audiences under which Mandates name it'),
  attestsFor: z.array(Id).optional().describe("For an organization: prefixes of its people's ids"),
});
export type KeyRecord = z.infer<typeof KeyRecord>;

/** What a voucher covers: a key's id, whose it is, and the key itself. */
export const VouchedKey = KeyRecord.pick({ verificationMethod: true, controller: true, publicKeyJwk: true });
export type VouchedKey = z.infer<typeof VouchedKey>;

/** A key that is not personal. One that a rotation brought has a `voucher`, and any other is the operator's word. */
export const OrdinaryKeyRecord = KeyRecord.extend({ voucher: Proof.optional() });
export type OrdinaryKeyRecord = z.infer<typeof OrdinaryKeyRecord>;

/** A key that speaks for one person and nothing else. A person's first has neither `voucher` nor `recovery`. */
export const PersonalKeyRecord = z.strictObject({
  ...VouchedKey.shape,
  personal: z.literal(true),
  voucher: Proof.optional().describe("For a further key: a signature by one of the person's keys"),
  recovery: z.literal(true).optional().describe('For an admin: add a further key with no voucher'),
});
export type PersonalKeyRecord = z.infer<typeof PersonalKeyRecord>;

/** Says that the operator let a key stand when the key that vouched for it was compromised. */
export const KeySparing = z.strictObject({ verificationMethod: Id, spared: z.literal(true) });
export type KeySparing = z.infer<typeof KeySparing>;

export const KeyChange = z.strictObject({
  verificationMethod: Id,
  change: z.enum(['retired', 'compromised']),
  effectiveAt: Time,
  reason: z.string().min(1),
});
export type KeyChange = z.infer<typeof KeyChange>;

/** A key, and what has happened to it. */
export const KeyState = KeyRecord.extend({
  personal: z.literal(true).optional().describe('It speaks for one person, and never for an organization'),
  vouchedBy: Id.optional().describe("The party's key that vouched for this one"),
  recovery: z.literal(true).optional().describe('An admin added it with no voucher'),
  spared: z
    .literal(true)
    .optional()
    .describe('It was spared when the key that vouched for it was compromised'),
  retiredAt: Time.optional(),
  compromisedSince: Time.optional(),
});
export type KeyState = z.infer<typeof KeyState>;

/** A key as it stands once it is registered. */
export function keyStateOf(record: OrdinaryKeyRecord | PersonalKeyRecord): KeyState {
  if (!('voucher' in record)) return record;
  const { voucher, ...key } = record;
  return { ...key, vouchedBy: voucher?.verificationMethod };
}

/** Applies a retirement or a compromise. The earliest time of each is kept, so no change makes a key valid again. */
export function applyKeyChange(key: KeyState, { change, effectiveAt }: KeyChange): KeyState {
  const member = change === 'retired' ? 'retiredAt' : 'compromisedSince';
  const known = key[member];
  return known && Date.parse(known) <= Date.parse(effectiveAt) ? key : { ...key, [member]: effectiveAt };
}

import { z } from 'zod';
import { Id, Time } from '#hacp';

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

export const KeyChange = z.strictObject({
  verificationMethod: Id,
  change: z.enum(['retired', 'compromised']),
  effectiveAt: Time,
  reason: z.string().min(1),
});
export type KeyChange = z.infer<typeof KeyChange>;

/** A key, and what has happened to it. */
export const KeyState = KeyRecord.extend({ retiredAt: Time.optional(), compromisedSince: Time.optional() });
export type KeyState = z.infer<typeof KeyState>;

/** Applies a retirement or a compromise. The earliest time of each is kept, so no change makes a key valid again. */
export function applyKeyChange(key: KeyState, { change, effectiveAt }: KeyChange): KeyState {
  const member = change === 'retired' ? 'retiredAt' : 'compromisedSince';
  const known = key[member];
  return known && Date.parse(known) <= Date.parse(effectiveAt) ? key : { ...key, [member]: effectiveAt };
}

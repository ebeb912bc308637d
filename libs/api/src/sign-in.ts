import { z } from 'zod';
import { Id, Time } from '#hacp';

/** An address of an identity provider. Whoever could change what comes from there could pass as anyone. */
export const ProviderUrl = z
  .url({ protocol: /^https?$/, error: 'expected an http(s) URL' })
  .regex(
    /^(https:\/\/|http:\/\/(localhost|127\.0\.0\.1|\[::1\])(:\d+)?(\/|$))/,
    'expected an https URL, or one on this machine',
  );

/** What a client needs in order to sign in. */
export const SignInInfo = z.object({
  issuer: Id,
  audience: Id,
  clientId: Id.optional().describe("The console's client at the provider"),
  deviceClientId: Id.optional().describe("The command's client at the provider"),
  scope: Id.optional().describe('Scopes to ask for besides openid'),
});
export type SignInInfo = z.infer<typeof SignInInfo>;

/** OpenID Connect Core 1.0, section 2. */
const Subject = z.string().min(1).max(255).describe("The claim sub of a person's tokens");
const Identity = Id.max(2048);

export const PseudonymRequest = z.strictObject({
  subject: Subject,
  issuer: Identity.optional().describe('For an issuer that the ledger used earlier'),
});
export type PseudonymRequest = z.infer<typeof PseudonymRequest>;

export const Pseudonym = z.object({ pseudonym: Id.describe('What the log has as the submitter') });

export const SignInBlockRequest = z.union(
  [z.strictObject({ identity: Identity }), z.strictObject({ subject: Subject })],
  { error: 'expected either an identity or a subject' },
);
export type SignInBlockRequest = z.infer<typeof SignInBlockRequest>;

export const SignInBlock = z.object({
  id: Id.describe("For a subject, this is the subject's pseudonym"),
  identity: Id.optional(),
  createdAt: Time,
  createdBy: Id,
});
export type SignInBlock = z.infer<typeof SignInBlock>;

export const SignInBlocks = z.object({ items: z.array(SignInBlock) });

export const PlacedSignInBlock = SignInBlock.extend({
  covers: z
    .enum(['person', 'party'])
    .describe(
      'party: the mapping names no identity, so only those who have it as their one party are refused',
    ),
});
export type PlacedSignInBlock = z.infer<typeof PlacedSignInBlock>;

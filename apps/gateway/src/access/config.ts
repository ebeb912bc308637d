import { z } from 'zod';
import { callersSecret, httpUrl, identity, orEmpty, text } from '../config/fields.js';

/** Only those with a public key. With a shared secret, whoever could verify a token could also make one. */
const ALGORITHMS = [
  'RS256',
  'RS384',
  'RS512',
  'PS256',
  'PS384',
  'PS512',
  'ES256',
  'ES384',
  'ES512',
  'EdDSA',
  'Ed25519',
] as const;

/** Whoever could change keys on their way here could pass as any agent. */
export const KeysUrl = httpUrl.regex(
  /^(https:\/\/|http:\/\/(localhost|127\.0\.0\.1|\[::1\])(:\d+)?(\/|$))/,
  'expected an https URL, or one on this machine',
);

const JwtConfig = z
  .strictObject({
    issuer: text,
    audience: text,
    /** The claim that holds the agent's identity. */
    claim: text.default('sub'),
    jwksUrl: KeysUrl.optional(),
    algorithms: z
      .array(z.enum(ALGORITHMS))
      .min(1, 'it is empty')
      .default([...ALGORITHMS]),
  })
  .refine(({ issuer, jwksUrl }) => jwksUrl !== undefined || KeysUrl.safeParse(issuer).success, {
    path: ['issuer'],
    error: 'with no jwksUrl, the keys are discovered here, so it must be an https URL',
  });
export type JwtConfig = z.infer<typeof JwtConfig>;

export const AuthenticateConfig = z.strictObject({
  /** Agents' identities, by their keys. */
  apiKeys: orEmpty(
    z.record(
      callersSecret.regex(/^[\x21-\x7e]+$/, 'a key is printable ASCII, with no space or line break'),
      identity,
    ),
    {},
  ),
  jwt: JwtConfig.optional(),
});
export type AuthenticateConfig = z.infer<typeof AuthenticateConfig>;

import { z } from 'zod';
import { ProviderUrl } from '#api';
import { JWT_ALGORITHMS } from '#jwt';
import { callersSecret, identity, orEmpty, text } from '../config/fields.js';

const JwtConfig = z
  .strictObject({
    issuer: text,
    audience: text,
    /** The claim that holds the agent's identity. */
    claim: text.default('sub'),
    jwksUrl: ProviderUrl.optional(),
    algorithms: z
      .array(z.enum(JWT_ALGORITHMS))
      .min(1, 'it is empty')
      .default([...JWT_ALGORITHMS]),
  })
  .refine(({ issuer, jwksUrl }) => jwksUrl !== undefined || ProviderUrl.safeParse(issuer).success, {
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

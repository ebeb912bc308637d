import { z } from 'zod';
import { ProviderUrl } from '#api';

const word = z.string().regex(/^[\x21-\x7e]+$/, 'expected printable ASCII, with no space');

export const SIGN_IN_SETTINGS = {
  oidcIssuer: word
    .pipe(ProviderUrl)
    .refine(
      (url) => !/[?#]|\/\.well-known\/|^https:\/\/[^/]*@/.test(url),
      "expected the provider's issuer, with no login, query, fragment or /.well-known/",
    )
    .optional(),
  oidcAudience: word.optional(),
  oidcMapping: z.string().optional(),
  oidcClientId: word.optional(),
  oidcDeviceClientId: word.optional(),
  oidcScope: z
    .string()
    .regex(/^[\x20\x21\x23-\x2b\x2d-\x5b\x5d-\x7e]+$/, 'expected scopes with spaces between them')
    .optional(),
};

type Name = keyof typeof SIGN_IN_SETTINGS;

/** Every one of them needs the issuer, and that needs the audience. */
export const SIGN_IN_NEEDS = (Object.keys(SIGN_IN_SETTINGS) as Name[]).map((name): [Name, Name] => [
  name,
  name === 'oidcIssuer' ? 'oidcAudience' : 'oidcIssuer',
]);

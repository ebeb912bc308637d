import { errors, jwtVerify, type JWTVerifyResult } from 'jose';
import { Unavailable } from '#api';
import { CLOCK_SKEW_MS, cut, quote, Refusal } from '#hacp';
import type { IssuerKeys } from './issuer-keys.js';

/** Only those with a public key. With a shared secret, whoever could verify a token could also make one. */
export const JWT_ALGORITHMS = [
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

interface Expected {
  issuer: string;
  audience: string;
  algorithms?: readonly string[];
}

/** Throws `UNAUTHENTICATED` with the reason, or an outage if the keys that would decide cannot be had. */
export async function verifyJwt(
  token: string,
  keys: IssuerKeys,
  expected: Expected,
): Promise<JWTVerifyResult> {
  const { issuer, audience, algorithms = JWT_ALGORITHMS } = expected;
  try {
    return await jwtVerify(token, (header) => keys.keyFor(header, token), {
      issuer,
      audience,
      algorithms: [...algorithms],
      requiredClaims: ['exp'],
      clockTolerance: CLOCK_SKEW_MS / 1000,
    });
  } catch (error) {
    if (error instanceof Unavailable) throw error;
    throw new Refusal('UNAUTHENTICATED', `the token ${faultOf(error as Error, expected)}`);
  }
}

function faultOf(error: Error, { issuer, audience }: Expected): string {
  if (error instanceof errors.JWTExpired) return 'has expired';
  if (error instanceof errors.JOSEAlgNotAllowed) return 'is signed with an algorithm that is not allowed';
  if (error instanceof errors.JWKSNoMatchingKey)
    return `is signed with a key that ${issuer} does not publish`;
  if (error instanceof errors.JWSSignatureVerificationFailed) return 'has a wrong signature';
  if (!(error instanceof errors.JWTClaimValidationFailed)) return `is not a valid JWT: ${cut(error.message)}`;
  if (error.reason === 'missing') return `has no claim ${error.claim}`;
  if (error.claim === 'iss') return `is from another issuer than ${quote(issuer)}`;
  if (error.claim === 'aud') return `is for another audience than ${quote(audience)}`;
  return error.reason === 'invalid' ? `has a malformed claim ${error.claim}` : 'is not valid yet';
}

import { Refusal } from '#hacp';
import { verifyJwt, type IssuerKeys } from '#jwt';
import { SCOPE_CLAIMS, type Claims } from './claims.js';

/** The claims of a bearer access token that the issuer has made for this audience. */
export async function openAccessToken(
  token: string,
  keys: IssuerKeys,
  expected: { issuer: string; audience: string },
): Promise<Claims & { sub: string }> {
  const { payload, protectedHeader } = await verifyJwt(token, keys, expected);
  const { sub, exp = 0 } = payload;
  // No allowance for clock skew here, so that neither a token nor its streams last longer than a static token's do.
  if (exp * 1000 <= Date.now()) throw refused('has expired');
  if (typeof sub !== 'string' || sub === '') throw refused('has no claim sub');
  if (!isAccessToken(protectedHeader.typ, payload))
    throw refused(
      'is an ID token, or not marked as an access token by the type at+jwt or a claim scope or scp',
    );
  // RFC 9449, section 7.2.
  if ('cnf' in payload)
    throw refused('is bound to a key of its holder, and the ledger takes only bearer tokens');
  return { ...payload, sub };
}

/** RFC 9068 gives access tokens a type of their own. Many providers do not use it, but theirs have a scope, which ID tokens lack. */
function isAccessToken(type: unknown, claims: Claims): boolean {
  const isOfType = (pattern: RegExp) => typeof type === 'string' && pattern.test(type);
  if (isOfType(/^(application\/)?at\+jwt$/i)) return true;
  if (type !== undefined && !isOfType(/^(application\/)?jwt$/i)) return false;
  const isIdToken =
    'at_hash' in claims || 'c_hash' in claims || claims.typ === 'ID' || claims.token_use === 'id';
  return !isIdToken && SCOPE_CLAIMS.some((name) => name in claims);
}

const refused = (why: string): Refusal => new Refusal('UNAUTHENTICATED', `the token ${why}`);

import { isObject, Refusal } from '#hacp';

export type Claims = Record<string, unknown>;

/** RFC 6749, section 3.3: these hold their values in one text, with spaces between. */
export const SCOPE_CLAIMS = ['scope', 'scp'];

export const noAccess = (why: string): Refusal =>
  new Refusal('FORBIDDEN', `the token has no role in this ledger: ${why}`);

/** A claim's values as text: one, those of a list, or none. */
export function valuesOf(claims: Claims, name: string): string[] {
  const claim = claimNamed(claims, name);
  if (SCOPE_CLAIMS.includes(name) && typeof claim === 'string') return claim.split(' ');
  // A larger number has lost digits in parsing, and could pass for another.
  const isPlain = (value: unknown) =>
    typeof value === 'string' || typeof value === 'boolean' || Number.isSafeInteger(value);
  return [claim].flat().filter(isPlain).map(String);
}

/** Many providers let people type in any address, so one counts only if the provider has checked it. */
export function requireVerified(claims: Claims, name: string): void {
  const flag = `${name}_verified`;
  if (/e-?mail$/i.test(name) && valuesOf(claims, flag).join() !== 'true')
    throw noAccess(`the mapping reads its claim ${name}, which counts only if ${flag} is true`);
}

/** A name with dots is a claim's own, such as `https://acme.example/groups`, or else a path, such as `realm_access.roles`. */
function claimNamed(claims: Claims, name: string): unknown {
  const path = Object.hasOwn(claims, name) ? [name] : name.split('.');
  return path.reduce<unknown>(
    (node, key) => (isObject(node) && Object.hasOwn(node, key) ? node[key] : undefined),
    claims,
  );
}

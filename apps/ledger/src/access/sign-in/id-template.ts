import { z } from 'zod';
import { TokenRequest } from '#api';
import { quote } from '#hacp';
import { noAccess, requireVerified, valuesOf, type Claims } from './claims.js';

const PLACEHOLDER = /\{([^{}]+)\}/;

/** A claim is a whole segment, so that no two sets of claims give one id. It is never a URL's host or port. */
const OWN_SEGMENT = /(?<=[^/][:/])(?<!:\/\/[^/]*)\{[^{}]+\}(?=[:/]|$)/g;

/** No separator, escape, wildcard, unseen character or dot segment: nothing by which one id could stand for another, or lie above it. */
const SAFE_VALUE = /^(?!\.+$|.*\p{DI})[\p{L}\p{N}_.@+=|'~-]{1,255}$/u;

/** An identity in which each `{claim}` stands for that claim's value, such as `did:web:acme.example:people:{sub}`. */
export const IdTemplate = z
  .string('expected an identity, which needs quotes if it has a {claim}')
  .regex(/^[^\s\p{C},]+$/u, { error: 'expected one identity, such as did:web:acme.example', abort: true })
  .refine((text) => text !== 'all', 'write all without brackets')
  .refine((text) => !text.includes('*'), 'an identity has no wildcard')
  .refine(
    (text) => !/[{}]/.test(text.replace(OWN_SEGMENT, '')),
    'a {claim} must be a whole segment after a fixed beginning, as in did:web:acme.example:people:{sub}',
  );

/** The ids that templates give for a token. A claim that is a list gives an id for each of its values. */
export function fillTemplates(templates: readonly string[], claims: Claims): string[] {
  return [...new Set(limited(templates.flatMap((template) => fill(template, claims))))];
}

function fill(template: string, claims: Claims): string[] {
  // Splitting at a pattern with a group leaves the claims' names at the odd places.
  return template.split(PLACEHOLDER).reduce(
    (ids, part, i) => {
      const values = i % 2 === 0 ? [part] : safeValuesOf(claims, part);
      return limited(ids.flatMap((id) => values.map((value) => id + value)));
    },
    [''],
  );
}

function safeValuesOf(claims: Claims, name: string): string[] {
  const values = valuesOf(claims, name);
  if (values.length === 0) throw noAccess(`the mapping needs its claim ${name}, which is missing or empty`);
  requireVerified(claims, name);
  const unsafe = values.find((value) => !SAFE_VALUE.test(value));
  if (unsafe === undefined) return values;
  throw noAccess(
    `its claim ${name} is ${quote(unsafe)}, and only letters, digits and _ . @ + = | ' ~ - may go into an identity`,
  );
}

function limited(ids: string[]): string[] {
  if (TokenRequest.shape.parties.safeParse(ids).success) return ids;
  throw noAccess('its claims give more parties than a token may have');
}

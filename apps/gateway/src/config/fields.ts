import { z } from 'zod';
import { whole } from '#service';

// Schemas for values that several sections of the config have. No message quotes the value.

export { publicUrl as baseUrl } from '#service';

export const text = z.string().min(1, 'it is empty');

/** `$NAME`, `%NAME%`, `{{NAME}}`, `<name>` and a bare `SOME_NAME`. */
const PLACEHOLDER = /^(\$(env:)?[A-Za-z_]\w*|\$\(.*\)|%\w+%|\{.*\}|<.*>|[A-Z]+(_[A-Z]+)+)$/;

/** What a caller must send to be let in. A variable in the wrong form would otherwise become a secret that anyone can guess. */
export const callersSecret = text.refine(
  (value) => !PLACEHOLDER.test(value),
  'this is the name of a variable, and no secret: write it as ${NAME}',
);

/** A party's identity, such as a DID. */
export const identity = z
  .string()
  .regex(/^[^\s\p{Cc}]+$/u, 'expected an identity, such as did:web:acme.example');

export const httpUrl = z.url({ protocol: /^https?$/, error: 'expected an http(s) URL' });

/** Reads a number as its digits, since a variable can give only text. */
export const orNumber = <T>(schema: z.ZodType<T, string>) =>
  z.preprocess((value) => (typeof value === 'number' ? String(value) : value), schema);

export const count = (min: number, max: number) => orNumber(whole(min, max));

export const headerName = z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/, "expected a header's name");

export const HEADER_VALUE = /^[\x21-\x7e]([\x20-\x7e]*[\x21-\x7e])?$/;

export const headerValue = orNumber(
  z.string().regex(HEADER_VALUE, 'expected printable ASCII, with no space or line break at either end'),
);

/** A section that is there with nothing under it, as when all its lines are comments, is empty. */
export const orEmpty = <T extends z.ZodType>(schema: T, empty: object) =>
  z.preprocess((value) => value ?? empty, schema);

import { z } from 'zod';
import { TokenRequest } from '#api';
import { ConfigFile } from '#config-file';
import { grantFault } from '../grant.js';
import { IdTemplate } from './id-template.js';

const oneOrMore = <T extends z.ZodType>(item: T) =>
  z.preprocess(
    (value): unknown => (value === undefined || value === null || Array.isArray(value) ? value : [value]),
    z.array(item).min(1, 'it is empty'),
  );

const Value = z
  .union([z.string().min(1, 'it is empty'), z.int(), z.boolean()], { error: 'expected text' })
  .transform(String)
  .refine((text) => !text.includes('*'), 'a value is compared exactly, so it has no wildcard');

/** The claim must have one of some values, or all of them. */
const Condition = z.union(
  [
    z.strictObject({ all: oneOrMore(Value) }),
    z.array(Value).min(1, 'it is empty'),
    Value.transform((value) => [value]),
  ],
  { error: 'expected a value, a list of values, or all: with a list' },
);

// Both `anyone` and `all` must be written out, so that a line that is lost or commented out never widens a rule.
const Rule = z
  .strictObject({
    when: z.union(
      [
        z.literal('anyone').transform((): Record<string, z.infer<typeof Condition>> => ({})),
        z
          .record(z.string().min(1), Condition)
          .refine((claims) => Object.keys(claims).length > 0, 'it is empty'),
      ],
      { error: 'expected claims with their values, or the word anyone' },
    ),
    roles: oneOrMore(TokenRequest.shape.roles.element),
    parties: z.union(
      [z.literal('all'), z.array(IdTemplate).min(1, 'it is empty').pipe(TokenRequest.shape.parties.unwrap())],
      { error: 'expected a list of identities, or the word all' },
    ),
  })
  .transform(({ parties, ...rule }, context) => {
    const grant = { ...rule, parties: parties === 'all' ? undefined : parties };
    const message = grantFault(grant);
    if (message) context.addIssue({ code: 'custom', path: ['parties'], message });
    return grant;
  });

const MappingFile = z.strictObject({
  /** Who a person is in the log. Blocks look for it. */
  identity: IdTemplate.optional(),
  rules: z.array(Rule).superRefine((rules, context) => {
    const next = rules.findIndex(({ when }) => Object.keys(when).length === 0) + 1;
    const message = 'it can never apply, since the rule before it matches anyone, and the first match wins';
    if (next > 0 && next < rules.length) context.addIssue({ code: 'custom', path: [next], message });
  }),
});
export type Mapping = z.infer<typeof MappingFile>;

/** Reads the file that maps claims to roles and parties. A fault is a `BAD_SETTING` that names its line. */
export function loadMapping(name: string): Mapping {
  return new ConfigFile(name, process.env, 'It needs rules: see docs/sign-in.md').parse(MappingFile);
}

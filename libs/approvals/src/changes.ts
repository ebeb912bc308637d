import { z } from 'zod';
import { MAX_CHAIN_LENGTH, Mandate, sameJson, Time, withoutUndefined } from '#hacp';
import type { Terms } from '#rules';
import type { ChangedValue } from './agent-api.js';

const Money = z.strictObject({
  currency: z.string().min(1).max(20),
  value: z.string().regex(/^\d{1,60}(\.\d{1,30})?$/, 'expected plain digits, such as 25000.00'),
});
const Whole = z.int().min(0);

const CONSTRAINTS = {
  maxAmount: Money,
  maxQuantity: Whole,
  maxTotalAmount: Money,
  maxTotalQuantity: Whole,
  maxUses: Whole,
  notAfter: Time,
};
const MANDATE = {
  audience: Mandate.shape.audience,
  notAfter: Time,
  maxDelegationDepth: Whole.max(MAX_CHAIN_LENGTH - 1),
};

/** The limits that a person sets in place of the proposed ones, or beside them. Those left out stay as they are. */
export const LimitChanges = z
  .strictObject({
    constraints: z.strictObject(CONSTRAINTS).partial().optional(),
    mandate: z.strictObject(MANDATE).partial().optional(),
  })
  .refine(
    (changes) => Object.values(withoutUndefined(changes)).some((part) => Object.keys(part).length > 0),
    'name a limit to change',
  );
export type LimitChanges = z.infer<typeof LimitChanges>;

export function applyChanges(terms: Terms, changes: LimitChanges): Terms {
  const { constraints, mandate } = withoutUndefined(changes);
  return {
    ...terms,
    constraints: { ...terms.constraints, ...constraints },
    mandate: { ...terms.mandate, ...mandate },
  };
}

/** The limits in which later terms differ from earlier ones, by their JSON Pointers into the terms. */
export const changesBetween = (before: Terms, after: Terms): ChangedValue[] =>
  (
    [
      ['constraints', CONSTRAINTS],
      ['mandate', MANDATE],
    ] as const
  ).flatMap(([part, limits]) =>
    Object.keys(limits).flatMap((name) => {
      const [from, to] = [before, after].map((terms): unknown => Reflect.get(terms[part], name));
      return sameJson(from ?? null, to ?? null)
        ? []
        : [withoutUndefined({ path: `/${part}/${name}`, from, to })];
    }),
  );

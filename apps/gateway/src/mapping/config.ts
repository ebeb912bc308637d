import { z } from 'zod';
import { parseAmount } from '#hacp';
import { count, orNumber, text } from '../config/fields.js';
import { isPointer, Pointer } from './pointer.js';

const isDecimal = (value: string): boolean => parseAmount(value) !== undefined;
const isCurrency = (value: string): boolean => /^[A-Z][A-Z\d]{2,11}$/.test(value);

const pointerOr = (isFixed: (value: string) => boolean, example: string) =>
  z.string().refine((value) => isFixed(value) || Pointer.safeParse(value).success, `expected ${example}`);

const numberSource = orNumber(pointerOr(isDecimal, 'a JSON Pointer such as /total, or a fixed number'));

/** Where an amount stands in some JSON. */
export const AmountSource = z.strictObject({
  value: numberSource,
  currency: pointerOr(isCurrency, 'a code such as USD, or a JSON Pointer such as /currency'),
  /** 2 for a value in cents. */
  decimals: count(0, 18).optional(),
});
export type AmountSource = z.infer<typeof AmountSource>;

/** The keys that a route and a tool share. Spread them into a strict object, and refine that with `checkMapping`. */
export const MAPPING_KEYS = {
  action: text,
  amount: AmountSource.optional(),
  quantity: numberSource.optional(),
  /** Any other parameter that a constraint or an intent names. */
  parameters: z
    .record(text.regex(/^(?!(amount|quantity)$)/, 'map it with the key of that name, one level up'), Pointer)
    .optional(),
  reviewAbove: z
    .strictObject({
      currency: z.string().refine(isCurrency, 'expected a code such as USD'),
      value: orNumber(z.string().refine(isDecimal, "expected plain digits, such as '5000.00'")),
    })
    .optional(),
};
export type Mapping = z.infer<z.ZodObject<typeof MAPPING_KEYS>>;

export function checkMapping({ amount, reviewAbove }: Mapping, context: z.RefinementCtx): void {
  if (reviewAbove && !amount)
    context.addIssue({ code: 'custom', path: ['reviewAbove'], message: 'it needs amount to be mapped' });
}

/** Each pointer that a mapping reads, with its place in the config. */
export function pointersOf({
  amount,
  quantity,
  parameters = {},
}: Mapping): [path: string[], pointer: string][] {
  const sources: [string[], string][] = [
    [['amount', 'value'], amount?.value ?? ''],
    [['amount', 'currency'], amount?.currency ?? ''],
    [['quantity'], quantity ?? ''],
    ...Object.entries(parameters).map(([name, pointer]): [string[], string] => [
      ['parameters', name],
      pointer,
    ]),
  ];
  return sources.filter(([, source]) => isPointer(source));
}

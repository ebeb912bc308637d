import type { LimitChanges } from '#approvals';
import { isObject, parseAmount, sameJson } from '#hacp';
import { readingsOf } from '#inbox';
import type { Terms } from '#rules';

export const AMOUNTS = ['maxAmount', 'maxTotalAmount'] as const;
export const COUNTS = ['maxQuantity', 'maxTotalQuantity', 'maxUses'] as const;
export type AmountName = (typeof AMOUNTS)[number];
export type FigureName = AmountName | (typeof COUNTS)[number];

/** The limits as they stand in the form. */
export type LimitsDraft = Record<
  FigureName | `${AmountName}Currency` | 'notAfter' | 'deadline' | 'depth',
  string
> & {
  audience: string[];
  moreAudience: string;
};
export type LimitFaults = Partial<Record<keyof LimitsDraft, string>>;

export function draftOf({ constraints, mandate }: Terms): LimitsDraft {
  const [each, total] = AMOUNTS.map((name) => constraints[name]).map((money) =>
    isObject(money) ? money : {},
  );
  const currency = textOf(each?.currency ?? total?.currency);
  return {
    maxAmount: textOf(each?.value),
    maxAmountCurrency: currency,
    maxTotalAmount: textOf(total?.value),
    maxTotalAmountCurrency: textOf(total?.currency) || currency,
    maxQuantity: textOf(constraints.maxQuantity),
    maxTotalQuantity: textOf(constraints.maxTotalQuantity),
    maxUses: textOf(constraints.maxUses),
    notAfter: localInput(mandate.notAfter),
    deadline: localInput(textOf(constraints.notAfter)),
    depth: String(mandate.maxDelegationDepth),
    audience: mandate.audience,
    moreAudience: '',
  };
}

/**
 * What the person changed, and what cannot be read. A field that they left alone is never read back, so it cannot be
 * altered. `chosen` holds the figures whose reading they picked, which are plain digits.
 */
export function changesIn(
  draft: LimitsDraft,
  terms: Terms,
  chosen: Partial<Record<FigureName, string>> = {},
  now = Date.now(),
) {
  const first = draftOf(terms);
  const constraints: NonNullable<LimitChanges['constraints']> = {};
  const mandate: NonNullable<LimitChanges['mandate']> = {};
  const faults: LimitFaults = {};

  const figureOf = (name: FigureName): string | undefined => {
    const text = draft[name];
    const readings =
      text !== '' && (text === first[name] || text === chosen[name]) ? [text] : readingsOf(text);
    if (readings.length === 1) return readings[0];
    if (text.trim() !== '')
      faults[name] =
        readings.length > 1
          ? 'This can be read in two ways. Which do you mean?'
          : 'Write a number in digits, such as 25000.';
    else if (first[name] !== '') faults[name] = 'A limit can be changed here, but not removed.';
    return undefined;
  };

  for (const name of AMOUNTS) {
    const currencyName = `${name}Currency` as const;
    const isSameCurrency = draft[currencyName] === first[currencyName];
    const value = isSameCurrency && draft[name] === first[name] ? undefined : figureOf(name);
    const currency = isSameCurrency ? draft[currencyName] : draft[currencyName].trim().toUpperCase();
    if (value === undefined) continue;
    if (parseAmount(value) === undefined) faults[name] = 'This has too many digits.';
    else if (currency === '' || (!isSameCurrency && !/^[A-Z]{3}$/.test(currency)))
      faults[currencyName] = 'Name the currency in three letters, such as USD.';
    else constraints[name] = { currency, value };
  }
  for (const name of COUNTS) {
    const value = draft[name] === first[name] ? undefined : figureOf(name);
    if (value === undefined) continue;
    if (/^\d+(\.0+)?$/.test(value) && Number.isSafeInteger(Number(value))) constraints[name] = Number(value);
    else faults[name] = 'Write a whole number.';
  }
  for (const [name, part] of [
    ['notAfter', mandate],
    ['deadline', constraints],
  ] as const) {
    if (draft[name] === first[name]) continue;
    const end = new Date(draft[name]);
    if (end.getTime() > now && end.getUTCFullYear() <= 9999) part.notAfter = end.toISOString();
    else faults[name] = 'Choose a time in the future.';
  }
  if (draft.depth !== first.depth) mandate.maxDelegationDepth = Number(draft.depth);
  const kept = first.audience.filter((name) => draft.audience.includes(name));
  const audience = [...new Set([...kept, ...draft.moreAudience.split(/[\s,]+/).filter(Boolean)])];
  if (audience.length === 0) faults.moreAudience = 'Keep at least one receiver, or reject the proposal.';
  else if (!sameJson(audience, first.audience)) mandate.audience = audience;

  const parts = Object.entries({ constraints, mandate }).filter(([, part]) => Object.keys(part).length > 0);
  return { changes: parts.length > 0 ? (Object.fromEntries(parts) as LimitChanges) : undefined, faults };
}

const textOf = (value: unknown): string =>
  typeof value === 'string' || typeof value === 'number' ? String(value) : '';

/** A time as a `datetime-local` control holds it. */
function localInput(time: string): string {
  const date = new Date(time);
  if (Number.isNaN(date.getTime())) return '';
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

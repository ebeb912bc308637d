import { formatAmount, parseAmount, type MoneyValue } from '#hacp';
import type { AmountSource, Mapping } from './config.js';
import { find, isPointer, looseName, type Found } from './pointer.js';

/** A call that does not say beyond doubt what the upstream will read. */
export class MappingFault extends Error {
  /** For a Receipt. */
  readonly reasonCode: string;

  constructor(kind: 'MISSING' | 'MALFORMED' | 'AMBIGUOUS', parameter: string, message: string) {
    super(message);
    this.reasonCode = `PARAMETER_${kind}:${parameter}`;
  }
}

export type Lifted = { amount?: MoneyValue; quantity?: string | number } & Record<string, unknown>;

const CURRENCY_NAMES = ['currency', 'currencycode', 'ccy'];

/**
 * The parameters that a mapping finds in what the upstream will read: a body, or a tool's arguments. It throws a
 * `MappingFault` unless a mapped `amount` and `quantity` are there. Any other parameter may be absent.
 */
export function lift({ amount, quantity, parameters = {} }: Mapping, source: unknown): Lifted {
  const others = Object.entries(parameters)
    .map(([name, pointer]) => [name, findOnce(source, pointer, name).value] as const)
    .filter(([, value]) => value !== undefined);
  const lifted: Lifted = Object.fromEntries(others);
  if (amount) lifted.amount = liftAmount(amount, source);
  if (quantity !== undefined)
    lifted.quantity = isPointer(quantity) ? numberAt(source, quantity, 'quantity').value : Number(quantity);
  return lifted;
}

export function liftAmount({ value, currency, decimals }: AmountSource, source: unknown): MoneyValue {
  const found = isPointer(value)
    ? numberAt(source, value, 'amount')
    : { value, holders: find(source, '/').holders };
  const code = isPointer(currency) ? currencyAt(source, currency) : currency;
  for (const holder of found.holders) {
    for (const [name, other] of Object.entries(holder)) {
      if (
        CURRENCY_NAMES.includes(looseName(name)) &&
        (typeof other !== 'string' || other.toUpperCase() !== code)
      )
        throw new MappingFault(
          'AMBIGUOUS',
          'amount',
          `the amount is in ${code}, and another currency stands beside it`,
        );
    }
  }
  const digits = String(found.value);
  if (!decimals) return { currency: code, value: digits };
  // Many APIs count in each currency's smallest unit, so 9000 yen would be checked as 90.
  if (decimals === 2 && isPointer(currency) && !hasCents(code))
    throw new MappingFault('AMBIGUOUS', 'amount', `the amount is in cents, and ${code} has none`);
  if (digits.includes('.')) throw new MappingFault('MALFORMED', 'amount', `${value} must be a whole number`);
  return { currency: code, value: formatAmount((parseAmount(digits) ?? 0n) / 10n ** BigInt(decimals)) };
}

const placesByCurrency = new Map<string, number | undefined>();

/** Whether a currency's smallest unit is a hundredth. A code that is not ISO 4217's is taken to have cents. */
function hasCents(currency: string): boolean {
  if (!/^[A-Z]{3}$/.test(currency)) return true;
  if (!placesByCurrency.has(currency)) {
    const format = new Intl.NumberFormat('en', { style: 'currency', currency });
    placesByCurrency.set(currency, format.resolvedOptions().maximumFractionDigits);
  }
  return placesByCurrency.get(currency) === 2;
}

function numberAt(source: unknown, pointer: string, name: string): Found & { value: string | number } {
  const found = findRequired(source, pointer, name);
  const value = found.value as string | number;
  // Some parsers read a leading zero as the start of an octal number.
  if (parseAmount(value) === undefined || /^0\d/.test(String(value)))
    throw new MappingFault('MALFORMED', name, `${pointer} must be plain digits, such as 12.50, with no sign`);
  return { ...found, value };
}

function currencyAt(source: unknown, pointer: string): string {
  const { value } = findRequired(source, pointer, 'amount');
  if (typeof value === 'string' && /^[a-z][a-z\d]{2,11}$/i.test(value)) return value.toUpperCase();
  throw new MappingFault('MALFORMED', 'amount', `${pointer} must be a currency's code, such as USD`);
}

function findRequired(source: unknown, pointer: string, name: string): Found {
  const found = findOnce(source, pointer, name);
  if (found.value === undefined) throw new MappingFault('MISSING', name, `${pointer} is missing`);
  return found;
}

export function findOnce(source: unknown, pointer: string, name: string): Found {
  const found = find(source, pointer);
  if (found.isAmbiguous)
    throw new MappingFault('AMBIGUOUS', name, `another member could be taken for ${pointer}`);
  return found;
}

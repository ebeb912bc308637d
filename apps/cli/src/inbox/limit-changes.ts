import { LimitChanges } from '#approvals';
import { isObject, parseAs, Time } from '#hacp';
import { readingsOf } from '#inbox';
import type { Terms } from '#rules';
import { wrongCall } from '../output.js';
import type { LimitName } from './limit-names.js';

const UNIT_SECONDS: Record<string, number> = { m: 60, h: 3600, d: 86_400 };

/** Reads the new value that a person has typed for a limit. */
export function limitChange(name: LimitName, typed: string, { constraints }: Terms): LimitChanges {
  const text = typed.trim();
  const changes: Record<LimitName, () => LimitChanges> = {
    amount: () => ({
      constraints: { maxAmount: moneyIn(text, constraints.maxAmount ?? constraints.maxTotalAmount) },
    }),
    quantity: () => ({ constraints: { maxQuantity: wholeIn(text) } }),
    until: () => ({ mandate: { notAfter: timeIn(text) } }),
    deadline: () => ({ constraints: { notAfter: timeIn(text) } }),
    audience: () => ({ mandate: { audience: text.split(/[\s,]+/).filter(Boolean) } }),
    depth: () => ({ mandate: { maxDelegationDepth: wholeIn(text) } }),
    'total-amount': () => ({
      constraints: { maxTotalAmount: moneyIn(text, constraints.maxTotalAmount ?? constraints.maxAmount) },
    }),
    'total-quantity': () => ({ constraints: { maxTotalQuantity: wholeIn(text) } }),
    uses: () => ({ constraints: { maxUses: wholeIn(text) } }),
  };
  return parseAs(LimitChanges, changes[name](), 'WRONG_CALL');
}

function moneyIn(text: string, present: unknown): { currency: string; value: string } {
  const [, before, number = '', after] = /^([a-z]{3})?([^a-z]*)([a-z]{3})?$/i.exec(text) ?? [];
  const [value, other] = readingsOf(number);
  if (value === undefined || (before && after))
    throw wrongCall('write the amount in digits, such as 25000 or USD 25000.00');
  if (other !== undefined)
    throw wrongCall(`${number.trim()} could mean two things: write ${value} or ${plainly(other)}`);
  const currency = (before ?? after)?.toUpperCase() ?? (isObject(present) ? present.currency : undefined);
  if (typeof currency !== 'string') throw wrongCall(`name the currency too, such as USD ${value}`);
  return { currency, value };
}

/** A fourth decimal cannot be a group of thousands. */
const plainly = (reading: string): string => reading.replace(/\.\d{3}$/, '$&0');

function wholeIn(text: string): number {
  if (!/^\d+$/.test(text)) throw wrongCall('write a whole number in plain digits');
  return Number(text);
}

/** Reads a length of time such as 30m, 2h or 3d. */
export function secondsIn(text: string): number | undefined {
  const [, count, unit = ''] = /^(\d{1,5}) *([mhd])$/.exec(text) ?? [];
  return count ? Number(count) * (UNIT_SECONDS[unit] ?? 0) : undefined;
}

function timeIn(text: string): string {
  const seconds = secondsIn(text);
  const time = seconds === undefined ? text : new Date(Date.now() + seconds * 1000).toISOString();
  if (!Time.safeParse(time).success)
    throw wrongCall(
      'write a time from now, such as 30m, 2h or 3d, or one with a zone, such as 2026-09-12T18:00:00Z',
    );
  if (Date.parse(time) <= Date.now()) throw wrongCall('that time has passed');
  return time;
}

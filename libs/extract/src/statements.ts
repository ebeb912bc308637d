import { isObject, parseAmount, Time } from '#hacp';
import { leavesOf, type Place } from './pointers.js';
import { says } from './read/currencies.js';
import type { Figure } from './read/figure.js';
import { isFirm, type Reading } from './read/reading.js';
import { resolveDate } from './read/resolve-date.js';
import { ALL_OFFSETS, MINUTE_MS } from './read/time-zone.js';
import { contains, type Span } from './read/tokens.js';

/** When and where the words were said, as far as is known. `any` accepts a reading that is right in some time zone. */
export interface Setting {
  now?: Date;
  zone?: { name: string } | 'any';
}

const MONEY_LIMIT = /^\/constraints\/max(?:Total)?Amount(?:\/|$)/;
const QUANTITY = /^\/(?:constraints\/max(?:Total)?Quantity|intent\/parameters\/quantity)$/;
const FOR_ALL = /^\/constraints\/max(?:TotalAmount|TotalQuantity|Uses)(?:\/|$)/;
/** Every action must match an intent's parameters, so those are for each action too. */
const FOR_EACH = /^\/(?:constraints\/max(?:Amount|Quantity)|intent\/parameters\/(?:amount|quantity))(?:\/|$)/;
/** A text with more dates than this is not searched for one, which bounds the work. */
const MOST_DATES = 8;

/** Finds where a communication states values. Each is judged in its place in the whole text, never in a quote alone. */
export class Statements {
  readonly #known = new Map<string, Span[]>();
  readonly #needs = new Map<string, (() => Span[])[]>();
  #resolved?: ReturnType<typeof resolveAll>;

  constructor(
    private readonly reading: Reading,
    private readonly setting: Setting,
  ) {}

  /** Whether every part of a value is stated within a span. */
  has(place: Place, within: Span): boolean {
    const needs = this.#needs.get(place.path) ?? this.#needsOf(place);
    this.#needs.set(place.path, needs);
    return needs.every((spans) => spans().some((span) => contains(within, span)));
  }

  /** One search for each distinct part, made when it is first needed. */
  #needsOf(place: Place): (() => Span[])[] {
    const distinct = new Map(leavesOf(place).map((leaf) => [keyOf(leaf), leaf]));
    return Array.from(distinct, ([key, leaf]) => () => {
      const spans = this.#known.get(key) ?? this.#spansOf(leaf);
      this.#known.set(key, spans);
      return spans;
    });
  }

  #spansOf(leaf: Place): Span[] {
    const { path, value } = leaf;
    const money = moneyAround(leaf);
    if (money && path.endsWith('/currency')) return this.#currency(money.currency, money.value);
    if (money || parseAmount(value) !== undefined) {
      const figures = this.reading.figures.filter((figure) => fits(figure, leaf, this.reading));
      // "007" is no number, but it may be quoted as text.
      return typeof value === 'string' && /^0\d/.test(value) && !money ? this.#words(value) : figures;
    }
    if (typeof value !== 'string') return [];
    if (Time.safeParse(value).success) return this.#time(Date.parse(value), path === '/constraints/notAfter');
    return /^\d{4}-\d\d-\d\d$/.test(value) ? this.#day(value) : this.#words(value);
  }

  /** A currency counts if it is on the amount itself, or if the amount has none and the text names just one. */
  #currency(code: unknown, value: unknown): Span[] {
    const { figures, looseCurrencies } = this.reading;
    const amount = parseAmount(value);
    const signs = figures.flatMap((figure) =>
      figure.value === amount && figure.currency ? [figure.currency] : [],
    );
    // "$500, in Canadian dollars" does not say USD.
    if (!looseCurrencies.every((sign) => says(sign, code))) return [];
    const agrees = signs.every(({ codes }) => codes.some((each) => each === code));
    return [...signs.filter((sign) => says(sign, code)), ...(agrees ? looseCurrencies : [])];
  }

  #time(instant: number, isDeadline: boolean): Span[] {
    return this.#dates().flatMap(({ phrase, date, isZoneKnown }) => {
      // The end of a day is written as 23:59, 23:59:59 or the next midnight.
      const isSame = date.hasClock
        ? instant === date.instant
        : !!phrase.deadline && instant <= date.instant + 1000 && instant > date.instant - MINUTE_MS;
      return isSame && (isZoneKnown || date.hasZone) && (phrase.deadline || !isDeadline) ? [phrase] : [];
    });
  }

  #day(day: string): Span[] {
    return this.#dates().flatMap(({ phrase, date, isZoneKnown }) =>
      date.day === day && (isZoneKnown || hasYear(phrase.text)) ? [phrase] : [],
    );
  }

  #dates() {
    return (this.#resolved ??= resolveAll(this.reading, this.setting));
  }

  /** Whole words only: "acme.com" is not in "acme.com.example", nor "PO-13" in "PO-13-B". */
  #words(value: string): Span[] {
    const { text, denied } = this.reading;
    if (!/[\p{L}\p{N}]/u.test(value) || value.length > text.length) return [];
    const [letter, joiner] = [String.raw`[\p{L}\p{N}\p{M}\p{Cf}]`, '[-./_@:+]{1,3}'];
    const escaped = value.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&');
    // Case matters in a path.
    const pattern = new RegExp(escaped, value.includes('/') ? 'gu' : 'giu');
    const goesOnBefore = new RegExp(`${letter}(?:${joiner})?$`, 'u');
    const goesOnAfter = new RegExp(`^(?:${joiner})?${letter}`, 'u');
    return Array.from(text.matchAll(pattern), ({ 0: found, index }) => ({
      start: index,
      end: index + found.length,
    })).filter(
      ({ start, end }) =>
        !denied[start] &&
        !goesOnBefore.test(text.slice(Math.max(0, start - 5), start)) &&
        !goesOnAfter.test(text.slice(end, end + 5)),
    );
  }
}

const hasYear = (date: string): boolean => /\d{4}/.test(date);

/** The dates that have one meaning, in each zone that may apply. */
function resolveAll({ dates }: Reading, { now, zone }: Setting) {
  const zones = zone === 'any' ? ALL_OFFSETS : [zone?.name ?? 0];
  const deadlines = dates.filter(({ deadline }) => deadline).length;
  return (dates.length > MOST_DATES ? [] : dates).flatMap((phrase) => {
    if (phrase.isDenied || (phrase.deadline && deadlines > 1) || (!now && !hasYear(phrase.text))) return [];
    return zones.flatMap((each) => {
      const date = resolveDate(phrase, now?.getTime() ?? 0, each);
      return date?.isCertain ? [{ phrase, date, isZoneKnown: zone !== undefined }] : [];
    });
  });
}

/** The `{currency, value}` that a leaf is one of the two members of. */
const moneyAround = ({ path, parent }: Place) =>
  isObject(parent) && 'currency' in parent && 'value' in parent && /\/(?:currency|value)$/.test(path)
    ? parent
    : undefined;

/** Leaves with the same key are stated by the same words. Those of a list differ only by value. */
const keyOf = ({ path, value, parent }: Place): string =>
  Array.isArray(parent) && !MONEY_LIMIT.test(path) ? `=${JSON.stringify(value)}` : path;

function fits(figure: Figure, leaf: Place, { hasCount }: Reading): boolean {
  if (!isFirm(figure) || figure.value !== parseAmount(leaf.value) || !isInScope(figure, leaf)) return false;
  const money = moneyAround(leaf);
  if (money || MONEY_LIMIT.test(leaf.path)) {
    const isOtherCurrency =
      money && figure.currency && !figure.currency.codes.some((code) => code === money.currency);
    return (figure.kind === 'money' || figure.kind === 'bare') && !isOtherCurrency;
  }
  if (leaf.path === '/constraints/maxUses') return figure.kind === 'uses';
  return !QUANTITY.test(leaf.path) || figure.kind === 'count' || (figure.kind === 'bare' && !hasCount);
}

/** "In total" states no limit for each action, and "per order" no total. A unit price states neither. */
function isInScope({ scope }: Figure, { path }: Place): boolean {
  if (FOR_ALL.test(path)) return scope === 'total' || scope === 'unsaid';
  return !FOR_EACH.test(path) || scope === 'action' || scope === 'unsaid';
}

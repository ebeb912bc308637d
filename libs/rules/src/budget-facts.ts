import { formatCount, TOTALS, type MoneyValue, type Review } from '#hacp';
import { EMPTY_TALLY, parseSum, tallyOf, type Tally } from './budget.js';

/** What the reservations, outcomes and reviews in a log add up to, as JSON values by the kind of their name. */
interface Values {
  /** The sums under a Decision or Mandate. */
  used: string;
  /** The reservation of an envelope. */
  reserved: Reserved;
  /** The index of a verifier's last outcome for an envelope, up to the one that settled it. */
  outcome: { index: number; settled: boolean };
  /** One party's reviews of an envelope, in log order. */
  reviews: ReviewFact[];
  /** Present if anyone has reviewed an envelope. */
  reviewed: true;
}

export interface Reserved {
  index: number;
  verifier: string;
  /** The envelope's amount. */
  asked?: MoneyValue;
  /** What it added, by the index of each Decision and Mandate in its chain. */
  charges: [link: number, tally: string][];
}

export type ReviewFact = Pick<Review, 'receiptDigest' | 'answer' | 'notAfter'> & {
  index: number;
  key: string;
};

/** A name holds the party that can change its value, so that a stranger's records are never read. */
export const factName = {
  used: (link: number) => `used ${link}` as const,
  reserved: (actionDigest: string) => `reserved ${actionDigest}` as const,
  outcome: (actionDigest: string, verifier: string) => `outcome ${actionDigest} ${verifier}` as const,
  reviews: (actionDigest: string, reviewer: string) => `reviews ${actionDigest} ${reviewer}` as const,
  reviewed: (actionDigest: string) => `reviewed ${actionDigest}` as const,
} satisfies Record<keyof Values, unknown>;

type ValueOf<Name> = Name extends `${infer Kind extends keyof Values} ${string}` ? Values[Kind] : never;
export type FactName = `${keyof Values} ${string}`;

/** A value, and the entry that set it. */
export interface FactChange {
  name: FactName;
  index: number;
  value: unknown;
}

/** As many of a log's budget facts as some entries need. */
export class BudgetFacts {
  private readonly values = new Map<FactName, unknown>();
  private readonly changes = new Map<FactName, FactChange>();

  /** Unless it stands for the whole log, reading a name that was never loaded throws: it would look like room. */
  constructor(private readonly isWholeLog = false) {}

  /** `undefined` says that the log has no such fact. */
  load(name: FactName, value: unknown): void {
    this.values.set(name, value);
  }

  has(name: FactName): boolean {
    return this.isWholeLog || this.values.has(name);
  }

  get<Name extends FactName>(name: Name): ValueOf<Name> | undefined {
    if (!this.has(name)) throw new RangeError('a budget fact was read and not loaded');
    return this.values.get(name) as ValueOf<Name> | undefined;
  }

  set<Name extends FactName>(name: Name, value: ValueOf<Name>, index: number): void {
    this.values.set(name, value);
    this.changes.set(name, { name, index, value });
  }

  /** The sums under the Decision or Mandate at an index. */
  usedUnder(link: number): Tally {
    const text = this.get(factName.used(link));
    return text === undefined ? EMPTY_TALLY : tallyFromText(text);
  }

  /** The last value of each name that has been set since the call before. */
  takeChanges(): FactChange[] {
    const changes = [...this.changes.values()];
    this.changes.clear();
    return changes;
  }
}

export const tallyText = (tally: Tally): string => TOTALS.map((name) => formatCount(tally[name])).join(' ');

export function tallyFromText(text: string): Tally {
  const sums = text.split(' ');
  return tallyOf((name) => {
    const sum = parseSum(sums[TOTALS.indexOf(name)]);
    if (sum === undefined) throw new RangeError('a stored sum is not a number');
    return sum;
  });
}

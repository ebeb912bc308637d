import { formatAmount, type Amount } from '#hacp';
import type { Money } from '#rules';

/** Exact sums by currency, each with the number of actions that it adds up. */
export class MoneySums {
  /** The actions that state no amount that can be read. */
  withoutAmount = 0;
  private readonly sums = new Map<string, { sum: Amount; actions: number }>();

  add(money?: Money): void {
    if (!money) return void this.withoutAmount++;
    const { sum = 0n, actions = 0 } = this.sums.get(money.currency) ?? {};
    this.sums.set(money.currency, { sum: sum + money.value, actions: actions + 1 });
  }

  byCurrency(): { currency: string; amount: string; actions: number }[] {
    return [...this.sums]
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([currency, { sum, actions }]) => ({ currency, amount: formatAmount(sum), actions }));
  }
}

import { Refusal } from '#hacp';

/** Bounds some kind of work for each caller apart, so that one of them cannot use up what all share. */
export class CallerLimit {
  private readonly used = new Map<string, number>();

  constructor(
    private readonly capacity: number,
    private readonly what: string,
  ) {}

  async hold<T>(caller: string, work: () => Promise<T>, amount = 1): Promise<T> {
    if ((this.used.get(caller) ?? 0) + amount > this.capacity)
      throw new Refusal('OVERLOADED', `too many of your ${this.what} are under way`);
    this.add(caller, amount);
    try {
      return await work();
    } finally {
      this.add(caller, -amount);
    }
  }

  private add(caller: string, amount: number): void {
    const used = (this.used.get(caller) ?? 0) + amount;
    if (used > 0) this.used.set(caller, used);
    else this.used.delete(caller);
  }
}

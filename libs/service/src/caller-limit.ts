import { Refusal } from '#hacp';
import { CallerCounts } from './caller-counts.js';

/** Bounds some kind of work for each caller apart, so that one of them cannot use up what all share. */
export class CallerLimit {
  private readonly used = new CallerCounts();

  constructor(
    private readonly capacity: number,
    private readonly what: string,
  ) {}

  async hold<T>(caller: string, work: () => Promise<T>, amount = 1): Promise<T> {
    if (this.used.of(caller) + amount > this.capacity)
      throw new Refusal('OVERLOADED', `too many of your ${this.what} are under way`);
    this.used.add(caller, amount);
    try {
      return await work();
    } finally {
      this.used.add(caller, -amount);
    }
  }
}

import { Refusal } from '#hacp';

/** Bounds some kind of work under way. Past the bound the answer is "try later", never a longer queue. */
export class ConcurrencyLimit {
  private used = 0;

  constructor(
    private readonly capacity: number,
    private readonly what: string,
  ) {}

  async hold<T>(work: () => Promise<T>, amount = 1): Promise<T> {
    if (this.used + amount > this.capacity)
      throw new Refusal('OVERLOADED', `too many ${this.what} are under way`);
    this.used += amount;
    try {
      return await work();
    } finally {
      this.used -= amount;
    }
  }
}

import { Refusal } from '#hacp';
import { ConcurrencyLimit } from '#service';

const MOST_FOR_ONE_AGENT = 3 / 4;

/** A bound on work under way that no one agent can use up, so that the others are still served. */
export class SharedLimit {
  private readonly total: ConcurrencyLimit;
  private readonly usedBy = new Map<string, number>();

  constructor(
    private readonly capacity: number,
    private readonly what: string,
  ) {
    this.total = new ConcurrencyLimit(capacity, what);
  }

  /** Without an agent, as on stdio, only the total applies. */
  async hold<T>(agent: string | undefined, work: () => Promise<T>, amount = 1): Promise<T> {
    if (agent === undefined) return this.total.hold(work, amount);
    const used = (this.usedBy.get(agent) ?? 0) + amount;
    if (used > Math.ceil(this.capacity * MOST_FOR_ONE_AGENT))
      throw new Refusal('OVERLOADED', `too many ${this.what} of this agent are under way`);
    this.usedBy.set(agent, used);
    try {
      return await this.total.hold(work, amount);
    } finally {
      const left = (this.usedBy.get(agent) ?? 0) - amount;
      if (left > 0) this.usedBy.set(agent, left);
      else this.usedBy.delete(agent);
    }
  }
}

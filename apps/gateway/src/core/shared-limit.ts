import { Refusal } from '#hacp';
import { CallerCounts, ConcurrencyLimit } from '#service';

const MOST_FOR_ONE_AGENT = 3 / 4;

/** A bound on work under way that no one agent can use up, so that the others are still served. */
export class SharedLimit {
  private readonly total: ConcurrencyLimit;
  private readonly usedBy = new CallerCounts();

  constructor(
    private readonly capacity: number,
    private readonly what: string,
  ) {
    this.total = new ConcurrencyLimit(capacity, what);
  }

  /** Without an agent, as on stdio, only the total applies. */
  async hold<T>(agent: string | undefined, work: () => Promise<T>, amount = 1): Promise<T> {
    if (agent === undefined) return this.total.hold(work, amount);
    if (this.usedBy.of(agent) + amount > Math.ceil(this.capacity * MOST_FOR_ONE_AGENT))
      throw new Refusal('OVERLOADED', `too many ${this.what} of this agent are under way`);
    this.usedBy.add(agent, amount);
    try {
      return await this.total.hold(work, amount);
    } finally {
      this.usedBy.add(agent, -amount);
    }
  }
}

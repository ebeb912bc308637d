import type { FindingItem, FindingQuery, LedgerClient } from '#client';

type Severity = FindingItem['severity'];

const PAGE_SIZE = 50;
/** The stream may add this many to a list before its oldest are dropped. */
const ROOM = 200;

export interface LiveList {
  /** Newest first. */
  items: FindingItem[];
  /** Where the older ones begin, if there are any. */
  next: string | null;
  capacity: number;
}

/** The open findings of a selection, kept current by the ledger's stream. Each severity is a list of its own, so notices never crowd out a violation. */
export class LiveFindings {
  readonly lists = new Map<Severity, LiveList>();
  /** Why the lists may be out of date. After an error that will not pass, they are no longer followed. */
  outage?: { cause: Error; since: string; isFinal: boolean };
  /** The ids that the stream has named while an older page is on its way. What that page says of them may be outdated. */
  private overtaken?: Set<string>;
  private cursor?: string;

  private constructor(
    private readonly ledger: LedgerClient,
    private readonly query: Omit<FindingQuery, 'state' | 'severity'>,
  ) {}

  static async open(
    ledger: LedgerClient,
    { severity, state, ...query }: FindingQuery,
  ): Promise<LiveFindings> {
    const live = new LiveFindings(ledger, query);
    for (const each of severity ? [severity] : (['violation', 'notice'] as const)) {
      const { items, next, cursor } = await live.page(each);
      live.lists.set(each, { items, next, capacity: PAGE_SIZE + ROOM });
      // The earlier cursor misses nothing, and a change that is applied twice does no harm.
      live.cursor ??= cursor;
    }
    return live;
  }

  /** The stream is not filtered by severity, since a finding can move from one list to the other. */
  async follow(signal: AbortSignal, onChange: () => void): Promise<void> {
    const report = (cause?: Error, isFinal = false) => {
      this.outage = cause && { cause, isFinal, since: this.outage?.since ?? new Date().toISOString() };
      onChange();
    };
    try {
      const changes = this.ledger.followFindings(
        { ...this.query, cursor: this.cursor },
        { signal, onOutage: report },
      );
      for await (const item of changes) {
        this.apply(item);
        onChange();
      }
    } catch (error) {
      report(error as Error, true);
    }
  }

  async addOlder(severity: Severity): Promise<void> {
    const list = this.lists.get(severity);
    if (!list?.next || this.overtaken) return;
    const [cursor, overtaken] = [list.next, (this.overtaken = new Set<string>())];
    try {
      const { items, next } = await this.page(severity, cursor);
      // If the stream has pushed items off the end meanwhile, this page would leave a gap.
      if (list.next !== cursor) return;
      const known = new Set([...overtaken, ...list.items.map(({ id }) => id)]);
      list.items = [...list.items, ...items.filter(({ id }) => !known.has(id))];
      Object.assign(list, { next, capacity: list.items.length + ROOM });
    } finally {
      this.overtaken = undefined;
    }
  }

  private apply(item: FindingItem): void {
    this.overtaken?.add(item.id);
    for (const [severity, list] of this.lists) {
      const others = list.items.filter(({ id }) => id !== item.id);
      list.items = item.state === 'open' && item.severity === severity ? [item, ...others] : others;
      if (list.items.splice(list.capacity).length > 0) list.next = list.items.at(-1)?.cursor ?? list.next;
    }
  }

  private page(severity: Severity, cursor?: string) {
    return this.ledger.findings({
      ...this.query,
      severity,
      state: 'open',
      order: 'desc',
      limit: PAGE_SIZE,
      cursor,
    });
  }
}

import { ERASURE_LIMITS, type ErasureReport, type Kept } from '#api';
import { digestOf } from '#hacp';
import { isAction } from '#rules';
import type { HoldTarget } from '../holds/holds-in-force.js';
import { runsOf } from '../index-runs.js';

export interface PlannedChain {
  /** The index of its Decision. */
  decision: number;
  /** The Decision's id or, if only that is left, its digest. */
  id: string;
  principal?: string;
  targets: HoldTarget[];
  entries: { index: number; kind: string }[];
  violations: number;
}

export interface PlannedSession {
  digest: string;
  id: string;
  /** Those of its Decisions, which are erased before it is. */
  targets: HoldTarget[];
}

/** Whether an entry can outlast its chain. It then counts as one that was logged after the erasure. */
export const canStayBehind = (kind: string): boolean => isAction(kind) && kind !== 'reservation';

/** What goes and what stays. */
export class Plan {
  chains: PlannedChain[] = [];
  sessions: PlannedSession[] = [];
  readonly kept: Kept[] = [];
  readonly keptCounts: ErasureReport['keptCounts'] = {};
  /** Whether the log has, or once had, anything that was asked for. */
  hasCandidates = false;
  /** How many entries that were looked at are under no Decision. */
  strays = 0;
  /** The index after which a further plan goes on, if this one stopped at a limit. */
  next?: number;

  keep(item: Kept): void {
    this.keptCounts[item.reason] = (this.keptCounts[item.reason] ?? 0) + 1;
    if (this.kept.length < ERASURE_LIMITS.keptListed) this.kept.push(item);
  }

  get isEmpty(): boolean {
    return this.chains.length + this.sessions.length === 0;
  }

  report(state: ErasureReport['state'], logged: number[] = []): ErasureReport {
    const { chains, kept, keptCounts } = this;
    // A Mandate that names one Decision, and whose parent is under another, is among the entries of both.
    const entries = new Map<number, string>();
    for (const chain of chains) for (const { index, kind } of chain.entries) entries.set(index, kind);
    const kinds: Record<string, number> = {};
    for (const kind of entries.values()) kinds[kind] = (kinds[kind] ?? 0) + 1;
    const indexes = runsOf([...entries.keys()]);
    return {
      state,
      plan: digestOf({ indexes, sessions: this.sessions.map(({ digest }) => digest).sort() }),
      entries: entries.size,
      kinds,
      indexes,
      violations: chains.reduce((sum, { violations }) => sum + violations, 0),
      decisions: chains.map(({ id, principal, entries: { length } }) => ({ id, principal, entries: length })),
      sessions: this.sessions.map(({ id }) => id),
      kept,
      keptCounts,
      more: this.next !== undefined,
      logged,
    };
  }
}

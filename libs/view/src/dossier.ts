import type { StatusStatement } from '#evidence';
import type { Decision, Mandate, Revocation } from '#hacp';
import { Groups, linkOf, standingOf, walkChain, type Entry, type Link } from '#rules';
import { eventOf, type TimelineEvent } from './timeline.js';

export interface TreeNode {
  record: Decision | Mandate;
  status?: StatusStatement;
  children: TreeNode[];
}

/** Collects from a bundle what there is to draw. Pass it to `verifyBundle` as the observer. */
export class Dossier {
  private readonly rows = new Map<number, TimelineEvent>();
  private readonly revocations = new Map<number, Entry & { kind: 'revocation' }>();
  private readonly links = new Map<string, Link>();
  private readonly records = new Map<string, Decision | Mandate>();
  private readonly statuses = new Map<string, StatusStatement>();

  entry(entry: Entry, selected: boolean): void {
    if (entry.kind === 'revocation') return void this.revocations.set(entry.index, entry);
    if (entry.kind === 'decision' || entry.kind === 'mandate') {
      this.records.set(entry.record.id, entry.record);
      this.links.set(entry.record.id, linkOf(entry.record));
    }
    const event = entry.kind === 'receipt' && !selected ? undefined : eventOf(entry);
    if (event) this.rows.set(entry.index, event);
  }

  events(): TimelineEvent[] {
    const standing = ({ record }: { record: Revocation }) =>
      standingOf(
        record,
        walkChain(record.objectRef, (id) => this.links.get(id)),
      );
    return [
      ...this.rows.values(),
      ...[...this.revocations.values()].flatMap((entry) => eventOf(entry, standing(entry)) ?? []),
    ];
  }

  status(statement: StatusStatement): void {
    this.statuses.set(statement.objectRef, statement);
  }

  /** A tree for each Decision, and then one for each Mandate that leads up to none: its parent is missing, or it is in a cycle. */
  trees(): TreeNode[] {
    const below = new Groups<string, Mandate>();
    const all = [...this.records.values()];
    for (const record of all)
      if (record.type === 'mandate') below.add(record.parentMandateRef ?? record.decisionRef, record);
    const drawn = new Set<string>();
    const draw = (record: Decision | Mandate, depth = 0): TreeNode[] => {
      if (drawn.has(record.id) || depth > MAX_DEPTH) return [];
      drawn.add(record.id);
      return [
        {
          record,
          status: this.statuses.get(record.id),
          children: below.of(record.id).flatMap((child) => draw(child, depth + 1)),
        },
      ];
    };
    return [...all.filter(({ type }) => type === 'decision'), ...all].flatMap((record) => draw(record));
  }
}

/** Past the longest valid chain. Anything deeper starts a tree of its own. */
const MAX_DEPTH = 12;

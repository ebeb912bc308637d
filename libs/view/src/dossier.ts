import {
  ActionSheet,
  type BundleObserver,
  type BundleSummary,
  type Sheet,
  type StatusStatement,
} from '#evidence';
import type { Decision, Mandate } from '#hacp';
import {
  cutoffOf,
  groupBy,
  isAction,
  isWhole,
  linkOf,
  standingOf,
  summarizeAuthority,
  walkChain,
  type CoopRecord,
  type Entry,
  type Finding,
  type Link,
} from '#rules';
import { ActionDetails } from './action-details.js';
import { authorityStateOf, type AuthorityState } from './authority-state.js';
import type { ShownFinding } from './finding-list.js';
import { KeyRing } from './key-ring.js';
import { cutoffEventOf, type ActionEvent, type CutoffEvent } from './timeline-event.js';

export interface TreeNode extends AuthorityState {
  record: Decision | Mandate;
  children: TreeNode[];
}

/** What was done, by a bundle that is authentic. */
export interface Activity {
  sheet: Sheet;
  /** One for each row of the sheet, in the same order. */
  events: ActionEvent[];
  findings: ShownFinding[];
}

/** Past the longest valid chain. Anything deeper starts a tree of its own. */
const MAX_DEPTH = 12;

/** Collects what there is to draw. Pass it to `verifyBundle` as the observer. Only one of its bundles may hold actions. */
export class Dossier implements BundleObserver {
  readonly keys = new KeyRing();
  private readonly sheet = new ActionSheet();
  private readonly details = new ActionDetails(this.keys, (ref) => this.decisionAbove(ref));
  private readonly cutoffEntries = new Map<number, Entry>();
  private readonly links = new Map<string, Link>();
  private readonly records = new Map<string, Decision | Mandate>();
  private readonly statuses = new Map<string, StatusStatement>();
  private readonly coop = new Map<number, CoopRecord>();

  entry(entry: Entry, selected: boolean): void {
    const { index } = entry;
    this.sheet.entry(entry, selected);
    this.keys.entry(entry);
    if (isAction(entry.kind)) {
      this.details.entry(entry, selected);
    } else if (entry.kind === 'decision' || entry.kind === 'mandate') {
      this.records.set(entry.record.id, entry.record);
      this.links.set(entry.record.id, linkOf(entry.record));
    } else if (entry.kind === 'coop') {
      this.coop.set(index, entry.record);
    } else if (cutoffOf(entry)) {
      this.cutoffEntries.set(index, entry);
    }
  }

  status(statement: StatusStatement): void {
    this.statuses.set(statement.objectRef, statement);
  }

  /** A Decision or Mandate. */
  record(id: string): Decision | Mandate | undefined {
    return this.records.get(id);
  }

  /** The Co-Op entries that were disclosed, by log index. */
  disclosed(): ReadonlyMap<number, CoopRecord> {
    return this.coop;
  }

  /** Joins the actions with the findings of their bundle. */
  activity(findings: readonly Finding[], query: BundleSummary['query']): Activity {
    const sheet = this.sheet.finish(findings, query);
    const findingsAt = groupBy(findings, ({ index }) => index);
    const flagged = new Map<number | undefined, ActionEvent>();
    const events = sheet.rows.map((row): ActionEvent => {
      const { index, time } = row;
      const {
        id = '',
        recordedAt = time,
        reasonCodes = [],
        lastEnvelope = index,
        trail,
      } = this.details.at(index) ?? {};
      // A row names an agent only if its envelope is in the bundle, and that is then the last one before it.
      const indexes = row.agent === undefined || lastEnvelope === index ? [index] : [index, lastEnvelope];
      if (trail?.reservation) indexes.push(trail.reservation.index);
      const found = indexes.flatMap((each) => findingsAt.of(each));
      const event = { index, id, at: time, recordedAt, about: row, reasonCodes, trail, findings: found };
      for (const each of found) flagged.set(each.index, event);
      return event;
    });
    const aboutOf = ({ index, recordId, related: [first = ''] }: Finding) =>
      flagged.get(index)?.about ?? summarizeAuthority(this.links.has(recordId) ? recordId : first, this.find);
    return { sheet, events, findings: findings.map((finding) => ({ ...finding, about: aboutOf(finding) })) };
  }

  /** The revocations and compromises, as they stand at a time. */
  cutoffs(now: number): CutoffEvent[] {
    return [...this.cutoffEntries.values()].flatMap((entry) => {
      const standing =
        entry.kind === 'revocation'
          ? standingOf(entry.record, walkChain(entry.record.objectRef, this.find))
          : undefined;
      return cutoffEventOf(entry, now, standing) ?? [];
    });
  }

  /**
   * A tree for each Decision, and then one for each Mandate that leads up to none: its parent is missing, or it is in a
   * cycle. A bundle holds all of a party's keys or none, so `hasAllThefts` says whether none means that none is stolen.
   */
  trees(hasAllThefts: boolean): TreeNode[] {
    const all = [...this.records.values()];
    const mandates = all.filter((record) => record.type === 'mandate');
    const below = groupBy(mandates, (mandate) => mandate.parentMandateRef ?? mandate.decisionRef);
    const keysOf = groupBy(this.keys.all(), ({ controller }) => controller);
    const drawn = new Set<string>();
    const draw = (record: Decision | Mandate, depth = 0): TreeNode[] => {
      if (drawn.has(record.id) || depth > MAX_DEPTH) return [];
      drawn.add(record.id);
      const state = authorityStateOf({
        record,
        status: this.statuses.get(record.id),
        holderKeys: record.type === 'mandate' ? keysOf.of(record.subject) : [],
        knowsThefts: hasAllThefts || record.type === 'decision' || keysOf.has(record.subject),
        ...this.chainOf(record),
      });
      return [{ record, ...state, children: below.of(record.id).flatMap((child) => draw(child, depth + 1)) }];
    };
    return [...all.filter(({ type }) => type === 'decision'), ...mandates].flatMap((record) => draw(record));
  }

  private decisionAbove(mandateRef: string): Decision | undefined {
    const mandate = this.records.get(mandateRef);
    const decision = mandate?.type === 'mandate' ? this.records.get(mandate.decisionRef) : undefined;
    return decision?.type === 'decision' ? decision : undefined;
  }

  private chainOf(record: Decision | Mandate) {
    const walked = walkChain(record.id, this.find);
    const decision = record.type === 'decision' ? record : this.records.get(record.decisionRef);
    const mandates = walked.mandates.map(({ id }) => this.records.get(id) as Mandate);
    const chain = isWhole(walked) && decision?.type === 'decision' ? { decision, mandates } : undefined;
    return { chain, isBroken: walked.broken };
  }

  private readonly find = (id: string): Link | undefined => this.links.get(id);
}

/** The nodes of these trees, each before those below it. */
export const flattened = (nodes: readonly TreeNode[]): TreeNode[] =>
  nodes.flatMap((node) => [node, ...flattened(node.children)]);

import { budgetFindings, Budgets, budgetStepsOf, inStepOrder, type BudgetStep, type Claim } from '#audit';
import { unique, type Finding } from '#rules';
import type { FindingCommit, FindingIndex } from '../../../core/index.js';
import type { Batch } from './batch.js';
import type { JudgeParts } from './parts.js';
import type { FollowUp } from './follow-ups.js';
import { restoreRow, rowOf } from './stored-budgets.js';

/** The sums under totals that one run of batches changes. It reads only the rows that its steps need. */
export class RunningBudgets {
  private readonly budgets = new Budgets();
  private readonly loaded = new Set<number>();
  private readonly changed = new Set<number>();
  /** The current batch's steps, by envelope and verifier, since several entries may lead to the same ones. */
  private readonly steps = new Map<string, BudgetStep[]>();

  /** No stored row is about an entry at the index `judged` or later. */
  constructor(
    private readonly stored: FindingIndex,
    private readonly parts: Pick<JudgeParts, 'authority' | 'pause'>,
    private readonly judged: number,
  ) {}

  /** Notes the steps that a batch adds for these entries' verifiers. */
  collect(followUps: readonly FollowUp[], { start }: Batch): void {
    const { authority } = this.parts;
    for (const { entry, envelope: record, envelopeIndex: index, history } of followUps) {
      const handling = entry.kind !== 'review' && history.handlingBy(entry.record.verifier);
      if (!handling) continue;
      const { under } = authority.standingOf(record.mandateRef);
      const steps = budgetStepsOf({ record, index }, handling, under, authority).filter(
        ({ at }) => at >= start,
      );
      if (steps.length > 0) this.steps.set(`${index} ${handling.verifier}`, steps);
    }
  }

  /** Takes the steps that were noted, and gives the entries that they put over budget. */
  async takeSteps(): Promise<number[]> {
    const steps = [...this.steps.values()].flat().sort(inStepOrder);
    this.steps.clear();
    const links = unique(steps.flatMap((step) => step.links.map(({ entry }) => entry.index)));
    await this.load([...links, ...steps.flatMap(({ kind, index }) => (kind === 'lower' ? index : []))]);
    for (const index of links) this.changed.add(index);
    const touched = new Set<number>();
    for (const step of steps) {
      for (const index of this.budgets.take(step)) {
        if (index === step.index) await this.load([index]);
        else await this.loadBack(index);
        this.changed.add(index);
        if (step.kind !== 'lower') touched.add(index);
      }
      await this.parts.pause();
    }
    return [...touched].filter((index) =>
      [...(this.budgets.shares.get(index)?.values() ?? [])].some(({ passed }) => passed),
    );
  }

  /** The findings about these claims, by log index. */
  async findings(claims: readonly Claim[]): Promise<Map<number, Finding[]>> {
    await this.load(claims.map(({ index }) => index));
    return new Map(claims.map((claim) => [claim.index, budgetFindings(claim, this.budgets)]));
  }

  /** The rows to store. */
  rows(): FindingCommit['budgets'] {
    return [...this.changed].map((index) => rowOf(index, this.budgets));
  }

  private async load(indexes: readonly number[]): Promise<void> {
    const absent = unique(indexes.filter((index) => this.isAbsent(index)));
    if (absent.length === 0) return;
    for (const row of await this.stored.budgets(absent)) restoreRow(row, this.budgets);
    for (const index of absent) this.loaded.add(index);
  }

  /** A reservation may push many earlier ALLOWs over, latest first, so their rows are read a page at a time. */
  private async loadBack(index: number): Promise<void> {
    if (!this.isAbsent(index)) return;
    for (const row of await this.stored.budgetsUpTo(index))
      if (this.isAbsent(row.idx)) {
        restoreRow(row, this.budgets);
        this.loaded.add(row.idx);
      }
    await this.parts.pause();
  }

  private isAbsent(index: number): boolean {
    return index < this.judged && !this.loaded.has(index);
  }
}

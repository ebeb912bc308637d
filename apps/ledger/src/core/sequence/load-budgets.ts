import { BudgetFacts, reviewsAmong, sumsRefundedBy, type FactName, type LogState } from '#kinds';
import { isScheduled, targetOf, unique } from '#rules';
import type { ReadModels } from '#storage';
import { claimOf, type Submission } from '../format/submission.js';
import { loadBudgetFacts } from '../read-model/budget-rows.js';
import type { Snapshot } from '../snapshot.js';
import { ChainCutoffs } from './chain-cutoffs.js';

export interface LoadedBudgets {
  /** The keys of the reviews that were found. The caller loads them with the others. */
  keys: string[];
  /** Call once the read models are known to have been whole during the load. */
  confirm(): void;
}

/** Loads what reservations, outcomes and reviews are decided by. For a batch with none of them it makes no query. */
export class BudgetLoader {
  private readonly cutoffs: ChainCutoffs;

  constructor(
    private readonly db: ReadModels,
    private readonly highWaterMark: () => Promise<number>,
  ) {
    this.cutoffs = new ChainCutoffs(db);
  }

  async load(
    snapshot: Snapshot,
    submissions: readonly Submission[],
    names: readonly FactName[],
    log: LogState,
  ): Promise<LoadedBudgets> {
    const claims = submissions.flatMap((submission) => claimOf(submission) ?? []);
    const [budgets, found] = await Promise.all([
      this.factsOf(snapshot, submissions, names),
      this.cutoffs.lookUp(snapshot, unique(claims.map(({ authority }) => authority.chain))),
    ]);
    log.budgets = budgets;
    for (const cutoff of found.cutoffs) log.cutoffs.add(targetOf(cutoff), cutoff);
    if (found.cutoffs.some(isScheduled)) log.highWaterMark = await this.highWaterMark();
    const reviews = claims.flatMap(({ reservation, authority }) =>
      reviewsAmong(budgets, reservation.actionDigest, authority.decision.principal),
    );
    return { keys: reviews.map(({ key }) => key), confirm: () => found.confirm() };
  }

  private async factsOf(
    { size }: Snapshot,
    submissions: readonly Submission[],
    names: readonly FactName[],
  ): Promise<BudgetFacts> {
    const facts = new BudgetFacts();
    await loadBudgetFacts(this.db, size, names, facts);
    const refunded = submissions.flatMap(({ content }) =>
      content.kind === 'outcome' ? sumsRefundedBy(facts, content.record) : [],
    );
    await loadBudgetFacts(this.db, size, refunded, facts);
    return facts;
  }
}

import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import { notFound, type ErasureReport, type ErasureRequest } from '#api';
import { quote, Refusal } from '#hacp';
import { Erasures } from './erasures.js';
import { Planner } from './plan/planner.js';
import type { Plan } from './plan/plan.js';

export class Erase extends Command<ErasureReport> {
  constructor(
    readonly request: ErasureRequest,
    readonly submitter: string,
    readonly signal?: AbortSignal,
  ) {
    super();
  }
}

@CommandHandler(Erase)
export class EraseHandler implements ICommandHandler<Erase> {
  constructor(
    private readonly planner: Planner,
    private readonly erasures: Erasures,
  ) {}

  async execute({ request, submitter, signal }: Erase): Promise<ErasureReport> {
    const plan = await this.planner.plan(request, { signal });
    const planned = plan.report('planned');
    // A dry run of a principal's Decisions is more useful as a list of every reason.
    if (request.decision !== undefined || !request.dryRun) refuseIfNoneCanGo(request, plan);
    if (request.plan !== undefined && request.plan !== planned.plan)
      throw planChanged('what would go has changed since the dry run');
    if (request.dryRun || plan.isEmpty) return planned;

    signal?.throwIfAborted();
    const logged = await this.erasures.carryOut(plan, request.reason, submitter);
    refuseIfNoneCanGo(request, plan);
    if (plan.isEmpty) throw planChanged('a new record or hold got there first');
    return plan.report((await this.erasures.completed(logged, signal)) ? 'finished' : 'logged', logged);
  }
}

const planChanged = (why: string): Refusal =>
  new Refusal('PLAN_CHANGED', `nothing was erased, since ${why}: look again with a dry run`);

/** `before` names no chain, so it is never refused. */
function refuseIfNoneCanGo(
  { before, principal }: ErasureRequest,
  { isEmpty, hasCandidates, kept, keptCounts }: Plan,
): void {
  if (!isEmpty || before !== undefined) return;
  // A mistyped identity must not pass for one whose records are all gone.
  if (!hasCandidates) throw notFound('a Decision of that principal');
  const first = kept.find(({ reason }) => reason === 'HELD') ?? kept.find(({ reason }) => reason === 'LIVE');
  if (!first) return;
  const others = (keptCounts.HELD ?? 0) + (keptCounts.LIVE ?? 0) - 1;
  const rest = principal !== undefined && others > 0 ? `; a dry run lists ${others} more` : '';
  throw new Refusal(
    first.reason === 'HELD' ? 'UNDER_HOLD' : 'CHAIN_LIVE',
    `the Decision ${quote(first.decision ?? '')} cannot be erased: ${first.detail}${rest}`,
  );
}

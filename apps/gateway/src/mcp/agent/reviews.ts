import type { RequestedReview } from '#approvals';
import { canonicalJson, cut, Refusal, type ErrorCode, type Receipt } from '#hacp';
import type { Calls, StoredCall } from '../store/calls.js';
import { argumentsOf, type GuardedTool } from '../tools/guarded-tool.js';
import { NotRun } from '../tools/results.js';
import { toolKeyOf, type AgentContext } from './agent-context.js';

/** A model that rewords its arguments at each retry would otherwise send the person one review after another. */
const MAX_OPEN_FOR_A_TOOL = 5;

/** With these the approvals service says that no review could allow the envelope. */
const HOPELESS: string[] = [
  'NOT_REVIEWABLE',
  'ACTION_DENIED',
  'MANDATE_REVOKED',
  'BUDGET_EXCEEDED',
  'TOO_LARGE',
] satisfies ErrorCode[];

/** Sends a REVIEW to the person. */
export class Reviews {
  constructor(
    private readonly agent: AgentContext,
    private readonly calls: Calls,
  ) {}

  /** Returns once the person has answered. Until then it throws what the model must be told. */
  async requireAnswer(
    tool: GuardedTool,
    call: StoredCall,
    receipt: Receipt,
    signal: AbortSignal,
  ): Promise<void> {
    const { approvals, config } = this.agent;
    const isFirst = call.reviewId === undefined;
    const hint = isFirst ? await this.checkOthers(tool, call) : '';
    const rationale = `The agent called the tool "${tool.name}", and the gateway will run that call only if you approve.`;
    const first = await approvals
      .requestReview({ envelope: call.envelope, receipt, rationale })
      .catch(async (error: unknown) => {
        if (!(error instanceof Refusal) || !HOPELESS.includes(error.code)) throw error;
        await this.calls.releaseUnlessDispatched(call);
        throw new NotRun(
          error.code,
          `it needs a review, and the person could not be asked: ${error.message}`,
          { receipt },
        );
      });
    if (first.id !== call.reviewId) await this.calls.markReviewed(call, first.id);
    // Only a retry waits, since before that the person has not been given the link.
    const { state, url } =
      first.state === 'PENDING' && first.id === call.reviewId
        ? await approvals.review(first.id, { wait: config.waitSeconds, signal }).catch(() => first)
        : first;
    if (state === 'APPROVED' || state === 'REFUSED') return;
    const text =
      `The person must approve this very call. They have been asked, and can answer at ${url}\nGive them that link. When they ` +
      `have answered, call again with exactly the same arguments: any others are another call, which they have not seen.${hint}`;
    throw new NotRun('REVIEW_PENDING', text, { url, receipt });
  }

  /** Nobody should be asked about a call that can no longer run. If this fails, the request expires. */
  async withdraw({ reviewId }: StoredCall): Promise<void> {
    if (reviewId !== undefined) await this.agent.approvals.cancelReview(reviewId).catch(() => undefined);
  }

  /** Refuses one review too many, and otherwise says if an approved call is waiting to be sent again. */
  private async checkOthers(tool: GuardedTool, call: StoredCall): Promise<string> {
    const others = (
      await this.calls.underReview(toolKeyOf(this.agent, tool), MAX_OPEN_FOR_A_TOOL + 1)
    ).filter(({ key }) => key !== call.key);
    const reviews = await Promise.all(
      others.map(({ reviewId = '' }) => this.agent.approvals.review(reviewId).catch(() => undefined)),
    );
    const approved = others.find((_, i) => isUsable(reviews[i]));
    const hint = approved
      ? `\nThe person has approved a call that has not run yet. If you meant that one, send these arguments: ${cut(canonicalJson(argumentsOf(approved.envelope)), 4000)}`
      : '';
    const open = reviews.filter((review) => review?.state === 'PENDING');
    if (open.length < MAX_OPEN_FOR_A_TOOL) return hint;
    await this.calls.releaseUnlessDispatched(call);
    const url = open[0]?.url;
    const text = `it needs a review, and ${open.length} other calls to this tool are waiting for the person, the latest at ${url}\nSend no more until they have answered.`;
    throw new NotRun('TOO_MANY_OPEN', text + hint, { url });
  }
}

const isUsable = ({ review }: Partial<RequestedReview> = {}): boolean =>
  review?.answer === 'APPROVED' && Date.parse(review.notAfter) > Date.now();

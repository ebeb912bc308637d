import type { Proposal, Question, RequestedReview } from '#approvals';

/** For this long after a request closes, the same call is a retry of it. */
const RETRY_WINDOW_MS = 10 * 60_000;

const CALLS_REMEMBERED = 10_000;

export type AnyRequest = Proposal | Question | RequestedReview;

/**
 * Gives the request that a call stands for. MCP has no idempotency key, so one is made of the call's digest and a round
 * number. The first round that is not over is the call's request, and sending a round's key for the first time makes it.
 * The service holds all of this, so it works across restarts, replicas and both transports.
 */
export class Repeats {
  /** Only a shortcut past rounds that are known to be over. */
  private readonly rounds = new Map<string, number>();

  constructor(private readonly now: () => number = Date.now) {}

  async requestFor<R extends AnyRequest>(
    call: { agent: string; digest: string; signal: AbortSignal },
    send: (idempotencyKey: string) => Promise<R>,
  ): Promise<R> {
    const name = `${call.digest} ${call.agent}`;
    for (let round = this.rounds.get(name) ?? 0; ; round++) {
      call.signal.throwIfAborted();
      const request = await send(`mcp:${call.digest}:${round}`);
      if (!isOver(request, this.now())) return request;
      if (this.rounds.size >= CALLS_REMEMBERED) this.rounds.clear();
      this.rounds.set(name, round + 1);
    }
  }
}

/** Authority is never over while it lasts, so that no retry, however late, leads to a second grant. */
function isOver(request: AnyRequest, now: number): boolean {
  if (request.state === 'PENDING' || request.closedAt === undefined) return false;
  const { mandate, revoked } = request as Proposal;
  if (mandate && !revoked && Date.parse(mandate.notAfter) > now) return false;
  return now - Date.parse(request.closedAt) > RETRY_WINDOW_MS;
}

import type { Proposal } from '#approvals';
import { LedgerError } from '#client';
import { canonicalJson, isOutage, Refusal, type ActionEnvelope } from '#hacp';
import type { Proposals, StoredProposal, UnsentProposal } from '../store/proposals.js';
import { NotRun } from '../tools/results.js';
import { toolKeyOf, type AgentContext } from './agent-context.js';
import { denialsOf, fitsTotals } from './fit.js';
import type { Mandates, Shortfall, Wanted } from './mandates.js';
import { proposalFor } from './proposal-terms.js';
import { obstacleOf, rejection, type Obstacle } from './shortfalls.js';

interface Latest {
  stored?: StoredProposal;
  proposal?: Proposal;
  /** Why the approvals service could not say. That matters only if no Mandate is found. */
  failure?: Error;
}

/** What stands in the way of a call that has no Mandate. */
export interface Lacking extends Latest {
  shortfalls: Shortfall[];
}

/** Gets authority for a call. A tool has at most one proposal open, and a person who has said no is left alone for a while. */
export class Authority {
  constructor(
    private readonly agent: AgentContext,
    private readonly mandates: Mandates,
    private readonly proposals: Proposals,
  ) {}

  async sign(wanted: Wanted): Promise<{ envelope: ActionEnvelope } | Lacking> {
    const asBefore = await this.mandates.signAsBefore(wanted);
    if (asBefore) return { envelope: asBefore };
    // The proposal is read first. If it is approved, the search that follows is then sure to find its Mandate.
    const latest = await this.latestFor(wanted).catch((failure: Error) => ({ failure }));
    const { envelope, shortfalls } = await this.mandates.sign(wanted);
    return envelope ? { envelope } : { ...latest, shortfalls };
  }

  /** Asks the person if that is due, and throws what the model must be told. It returns only if the caller should look again. */
  async ask(
    wanted: Wanted,
    { stored, proposal, failure, shortfalls }: Lacking,
    signal: AbortSignal,
  ): Promise<void> {
    const { core, config, approvals } = this.agent;
    if (failure) throw failure;
    const obstacles = shortfalls.map((shortfall) => obstacleOf(wanted.tool, shortfall));
    if (proposal?.state === 'PENDING') {
      const later = await approvals
        .proposal(proposal.id, { wait: config.waitSeconds, signal })
        .catch(() => proposal);
      if (later.state === 'PENDING') throw pending(proposal, obstacles);
      return;
    }
    if (proposal?.state === 'REJECTED') obstacles.unshift(rejection(proposal));
    this.respect(obstacles);

    const request = proposalFor(wanted, {
      audience: core.config.audience,
      config,
      hasEarlier: shortfalls.length > 0,
    });
    const { intent, constraints = {} } = request;
    const terms = { decision: { intent }, mandate: { permissions: [intent.type], constraints } };
    if (denialsOf(terms, wanted.action).length > 0 || !fitsTotals(constraints, wanted.action))
      throw new Refusal(
        'ACTION_DENIED',
        `This call is over the most that the gateway asks anyone to sign, ${canonicalJson(wanted.tool.config.propose ?? {})}. Sending it again will not help.`,
      );
    const next = await this.proposals.replace(toolKeyOf(this.agent, wanted.tool), stored, request);
    const sent = next && (await this.send(next));
    if (sent?.state === 'PENDING') throw pending(sent, obstacles);
  }

  /** Throws the person's latest no, unless it is old enough to ask again. */
  private respect(obstacles: Obstacle[]): void {
    const latest = obstacles.reduce<Obstacle | undefined>(
      (a, b) => ((b.since ?? 0) > (a?.since ?? 0) ? b : a),
      undefined,
    );
    const until = (latest?.since ?? 0) + this.agent.config.askAgainSeconds * 1000;
    if (!latest || until <= Date.now()) return;
    const advice = Number.isFinite(until)
      ? `The person has not been asked again, and will not be before ${new Date(until).toISOString()}. Do not repeat this call: tell them.`
      : "Do not repeat this call: tell the person, who can revoke that authority or ask the gateway's operator.";
    throw new Refusal(latest.code, `${latest.text} ${advice}`);
  }

  private async latestFor({ tool }: Wanted): Promise<Latest> {
    const stored = await this.proposals.find(toolKeyOf(this.agent, tool));
    if (!stored) return {};
    if (stored.id === undefined) return { stored, proposal: await this.send(stored) };
    const proposal = await this.agent.approvals.proposal(stored.id).catch((error: unknown) => {
      if (error instanceof LedgerError && error.code === 'NOT_FOUND') return undefined;
      throw error;
    });
    return { stored, proposal };
  }

  /** After a crash or an outage here the row stays, and the next call sends it again under the same key. */
  private async send(stored: UnsentProposal): Promise<Proposal> {
    try {
      const proposal = await this.agent.approvals.propose(stored.request, {
        idempotencyKey: stored.idempotencyKey,
      });
      await this.proposals.markSent(stored, proposal.id);
      return proposal;
    } catch (error) {
      if (!(error instanceof Refusal) || isOutage(error)) throw error;
      await this.proposals.remove(stored);
      const why =
        error.code === 'NOT_FOUND'
          ? "no approvals service is at the gateway's mcp.agent.approvals"
          : error.message;
      throw new Refusal(error.code, `the person could not be asked: ${why}`);
    }
  }
}

function pending({ url }: Proposal, [obstacle]: Obstacle[]): NotRun {
  const why = obstacle?.text ?? 'This tool needs authority that a person has signed.';
  const next = `They have been asked, and can answer at ${url}\nGive them that link. When they have signed, make the same call again.`;
  return new NotRun('AUTHORITY_PENDING', `${why} ${next}`, { url });
}

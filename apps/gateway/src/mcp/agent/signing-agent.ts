import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import { Refusal, type Receipt } from '#hacp';
import type { RunAnswer } from '#receiver';
import type { Core } from '../../core/core.js';
import type { Observation } from '../../core/tally.js';
import type { Caller } from '../caller.js';
import type { AgentConfig } from '../config.js';
import { callKeyOf, Calls, type StoredCall } from '../store/calls.js';
import type { Database } from '../store/database.js';
import { Proposals } from '../store/proposals.js';
import type { Dispatcher } from '../tools/dispatcher.js';
import {
  argumentsOf,
  routeOf,
  type Action,
  type Arguments,
  type GuardedTool,
} from '../tools/guarded-tool.js';
import { allowedResult, denial, NotRun, unknownOutcome } from '../tools/results.js';
import { openAgentContext, toolKeyOf, type AgentContext } from './agent-context.js';
import { Authority } from './authority.js';
import { Mandates, type Wanted } from './mandates.js';
import { Reviews } from './reviews.js';
import { obstacleOf } from './shortfalls.js';

/** A call starts over when it loses a race, or when its stored envelope is of no more use. */
const MAX_ATTEMPTS = 6;
const MAX_ADOPTED = 10_000;

interface Attempt extends Wanted {
  full: Set<string>;
  caller: Caller;
  dispatcher: Dispatcher;
}

/** Acts for a client that knows nothing of HACP. MCP has no idempotency key, so the call itself is the key. */
export class SigningAgent {
  readonly id: string;
  private readonly calls: Calls;
  private readonly mandates: Mandates;
  private readonly authority: Authority;
  private readonly reviews: Reviews;

  private constructor(
    private readonly agent: AgentContext,
    private readonly windowSeconds: number,
    db: Database,
  ) {
    this.id = agent.key.controller;
    this.calls = new Calls(db, agent.core.config.audience);
    this.mandates = new Mandates(agent);
    this.authority = new Authority(agent, this.mandates, new Proposals(db));
    this.reviews = new Reviews(agent, this.calls);
  }

  static async open(
    core: Core,
    config: AgentConfig,
    windowSeconds: number,
    db: Database,
  ): Promise<SigningAgent> {
    return new SigningAgent(await openAgentContext(core, config), windowSeconds, db);
  }

  /** Keeps each call of unknown outcome from running again, even if this store has been lost and the receiver's has not. */
  async adoptUnsettled(tools: GuardedTool[]): Promise<void> {
    const byTarget = new Map(tools.map((tool) => [tool.target, tool]));
    const known = new Set((await this.calls.unsettled(MAX_ADOPTED)).map(({ actionDigest }) => actionDigest));
    for (const { actionDigest, envelope, receipt } of await this.agent.core.receiver.unsettled({
      limit: MAX_ADOPTED,
    })) {
      const tool = byTarget.get(envelope.action.target);
      if (!tool || envelope.agent !== this.id || known.has(actionDigest)) continue;
      const key = this.keyOf(tool, argumentsOf(envelope) ?? {});
      await this.calls.add(key, toolKeyOf(this.agent, tool), envelope, Date.parse(receipt.evaluatedAt));
    }
  }

  async call(
    tool: GuardedTool,
    action: Action,
    caller: Caller,
    dispatcher: Dispatcher,
  ): Promise<CallToolResult> {
    const attempt = { tool, action, caller, dispatcher, full: new Set<string>() };
    for (let i = 0; i < MAX_ATTEMPTS; i++) {
      const result = await this.attempt(attempt);
      if (result) return result;
    }
    throw new Refusal('OVERLOADED', 'other calls to this tool kept coming first');
  }

  /** For observe mode: whether a Mandate fits the call. Nothing is signed, and nobody is asked. */
  async preview(tool: GuardedTool, action: Action): Promise<Observation> {
    const {
      fitting,
      shortfalls: [shortfall],
    } = await this.mandates.survey({ tool, action, full: new Set() });
    if (fitting.length > 0) return { verdict: 'ALLOW', reasonCodes: [] };
    return {
      verdict: 'REFUSED',
      reasonCodes: [shortfall ? obstacleOf(tool, shortfall).code : 'AUTHORITY_PENDING'],
    };
  }

  /** Gives nothing if the call should start over. */
  private async attempt(attempt: Attempt): Promise<CallToolResult | undefined> {
    const { tool, action, dispatcher, caller } = attempt;
    const args = action.parameters.arguments as Arguments;
    const key = this.keyOf(tool, args);
    const stored = await this.calls.find(key);
    if (stored?.dispatchedAt !== undefined) return this.repeat(attempt, stored);
    await dispatcher.check(tool, args);
    if (stored) return this.send(attempt, stored, false);

    const signed = await this.authority.sign(attempt);
    if ('envelope' in signed) {
      const added = await this.calls.add(key, toolKeyOf(this.agent, tool), signed.envelope);
      return added && this.send(attempt, added, true);
    }
    // It may be a racing copy of this very call that has used up the total.
    if (!(await this.calls.find(key))) await this.authority.ask(attempt, signed, caller.signal);
    return undefined;
  }

  private keyOf({ name }: GuardedTool, args: Arguments): string {
    return callKeyOf(this.id, this.agent.config.principal, name, args);
  }

  /** An envelope that was dispatched is never judged again: a receiver that had lost its store would allow it. */
  private async repeat(attempt: Attempt, call: StoredCall): Promise<CallToolResult | undefined> {
    const { receiver, tally } = this.agent.core;
    const answer = await receiver.storedAnswer<CallToolResult>(this.mandates.callOf(attempt, call.envelope));
    if (answer?.outcome) {
      tally.answered(routeOf(attempt.tool.name), answer);
      return this.allowed(call, answer);
    }
    if (call.endsAt === undefined)
      throw new Refusal(
        'OUTCOME_UNKNOWN',
        `the same call was sent to the server before. ${unknownOutcome(call.actionDigest)}`,
      );
    await this.calls.endIn(call, this.windowSeconds);
    throw new Refusal(
      'ALREADY_SETTLED',
      `the same call has succeeded before, and its result is no longer kept.${this.repeatAdvice}`,
    );
  }

  private get repeatAdvice(): string {
    return ` If it should happen a second time, make the same call after ${this.windowSeconds} seconds.`;
  }

  private async send(
    attempt: Attempt,
    call: StoredCall,
    isNew: boolean,
  ): Promise<CallToolResult | undefined> {
    const { tool, caller, dispatcher } = attempt;
    const run = () =>
      dispatcher.run(tool, this.mandates.callOf(attempt, call.envelope), caller, async () => {
        if (!(await this.calls.markDispatched(call)))
          throw new Refusal('OVERLOADED', 'a copy of this call has taken its place');
      });
    let answer = await run();
    if (answer.receipt.verdict === 'REVIEW') {
      await this.reviews.requireAnswer(tool, call, answer.receipt, caller.signal);
      answer = await run();
    }
    if (answer.receipt.verdict === 'ALLOW') return this.allowed(call, answer);
    await this.notAllowed(attempt, call, answer.receipt, isNew);
    return undefined;
  }

  private async allowed(
    call: StoredCall,
    answer: RunAnswer<CallToolResult>,
  ): Promise<CallToolResult | undefined> {
    const { outcome, repeated } = answer;
    if (outcome === 'FAILED' && repeated) return void (await this.calls.release(call));
    // The call has run, so its result is given even if this fails. The row then stays, and the next repeat ends it.
    const noted = (change: Promise<void>) =>
      change.catch((error: unknown) => this.agent.core.problems.log(error));
    if (outcome === 'FAILED') await noted(this.calls.release(call));
    if (outcome === 'SUCCEEDED') await noted(this.calls.endIn(call, this.windowSeconds));
    return allowedResult(answer, outcome === 'SUCCEEDED' ? this.repeatAdvice : '');
  }

  /** Throws what the model must be told, or frees the call to start over. A REVIEW here is one whose approval has lapsed. */
  private async notAllowed(
    { full }: Attempt,
    call: StoredCall,
    receipt: Receipt,
    isNew: boolean,
  ): Promise<void> {
    const { reasonCodes, verdict } = receipt;
    if (reasonCodes.includes('HUMAN_REFUSED')) {
      await this.calls.endIn(call, Math.max(this.windowSeconds, this.agent.config.askAgainSeconds));
      throw new NotRun(
        'AUTHORITY_REFUSED',
        'The person saw this call and refused it. Do not repeat it, or reword it.',
        { receipt },
      );
    }
    await this.calls.releaseUnlessDispatched(call);
    await this.reviews.withdraw(call);
    if (reasonCodes.includes('BUDGET_EXCEEDED')) full.add(call.envelope.mandateRef);
    else if (isNew && verdict === 'DENY' && !reasonCodes.some((code) => code.endsWith('_REVOKED')))
      throw denial(receipt);
  }
}

import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import {
  APPROVAL_LIMITS,
  kindOfRequest,
  type AgentRequests,
  type SendOptions,
  type WaitOptions,
} from '#approvals';
import { digestOf, parseAs, Refusal, withoutUndefined } from '#hacp';
import { messageFromToolCall, type HcpToolName } from '#hcp';
import { withDeadline } from '#scheduling';
import { AuthorityArguments, CheckArguments, QuestionArguments } from './arguments.js';
import type { Defaults } from './defaults.js';
import type { AnyRequest, Repeats } from './repeats.js';
import { resultOf } from './results.js';

// With the longest wait, these keep a call under 45 s. MCP clients give up at 60 s.
const SEND_MS = 15_000;
const WAIT_GRACE_MS = 3000;

const DEFAULT_SESSION = 'mcp';

/** The agent that the tools act for. */
export interface Caller {
  /** Tells this agent's entries in `repeats` from those of others. */
  agent: string;
  requests: AgentRequests;
  repeats: Repeats;
  defaults: Defaults;
  /** Aborted when the caller leaves. That ends a wait, and the request stays open for a retry. */
  leaving: AbortSignal;
}

/** One call of a tool. */
export class ToolCall {
  /** `cancelled` is aborted if the client cancels the call, as it does on a timeout. That too only ends the wait. */
  constructor(
    private readonly caller: Caller,
    private readonly cancelled: AbortSignal,
  ) {}

  async ask(name: HcpToolName, args: unknown): Promise<CallToolResult> {
    const { requests, defaults } = this.caller;
    const { wait, askAgainAfter, ...given } = parseAs(QuestionArguments, args, 'MALFORMED_TOOL_CALL');
    const person = given.person ?? defaults.person ?? missing('person');
    const session = given.session ?? defaults.session ?? DEFAULT_SESSION;
    const questionWith = (refId: string) => {
      const message = messageFromToolCall(name, args, { refId, limits: APPROVAL_LIMITS });
      return withoutUndefined({ ...given, person, session, message });
    };
    // A random refId would make each retry a new question.
    const digest = digestOf([questionWith('none'), askAgainAfter ?? null]);
    const question = questionWith(`mcp-${digest.slice(-22)}`);
    // A notification needs no key: repeating its refId replaces what is shown.
    if (!('id' in question.message))
      return resultOf(await this.inTime((signal) => requests.ask(question, { signal })));
    return this.send({ digest, wait, askAgainAfter }, (options) => requests.ask(question, options));
  }

  async requestAuthority(args: unknown): Promise<CallToolResult> {
    const { requests, defaults } = this.caller;
    const { wait, askAgainAfter, ...given } = parseAs(AuthorityArguments, args, 'MALFORMED_TOOL_CALL');
    const named = given.principal ?? { id: defaults.person ?? missing('principal'), type: 'HUMAN' as const };
    const organization =
      named.organization ?? (named.id === defaults.person ? defaults.organization : undefined);
    const proposal = withoutUndefined({ ...given, principal: { ...named, organization } });
    const digest = digestOf([proposal, askAgainAfter ?? null]);
    return this.send({ digest, wait, askAgainAfter }, (options) => requests.propose(proposal, options));
  }

  async check(args: unknown): Promise<CallToolResult> {
    const { id, wait } = parseAs(CheckArguments, args, 'MALFORMED_TOOL_CALL');
    return resultOf(await this.waitFor(await this.inTime((signal) => this.find(id, { signal })), wait));
  }

  private async send(
    { digest, wait, askAgainAfter }: { digest: string; wait: number; askAgainAfter?: string },
    submit: (options: SendOptions) => Promise<AnyRequest>,
  ): Promise<CallToolResult> {
    const { agent, repeats } = this.caller;
    const request = await this.inTime(async (signal) => {
      if (askAgainAfter !== undefined && (await this.find(askAgainAfter, { signal })).state === 'PENDING')
        throw new Refusal(
          'MALFORMED_TOOL_CALL',
          'askAgainAfter: that request is still pending, so call check_request',
        );
      return repeats.requestFor({ agent, digest, signal }, (idempotencyKey) =>
        submit({ idempotencyKey, signal }),
      );
    });
    return resultOf(await this.waitFor(request, wait), request.state !== 'PENDING');
  }

  private find(id: string, options: WaitOptions): Promise<AnyRequest> {
    const { requests } = this.caller;
    return requests[kindOfRequest(id)](id, options);
  }

  /** If the wait fails, the model still needs the id and the link, and its next call meets any lasting fault. */
  private async waitFor(request: AnyRequest, seconds: number): Promise<AnyRequest> {
    const wait = Math.min(Math.ceil(seconds), APPROVAL_LIMITS.waitSeconds);
    if (request.state !== 'PENDING' || wait === 0) return request;
    const waiting = (timeout: AbortSignal) =>
      this.find(request.id, {
        wait,
        signal: AbortSignal.any([timeout, this.cancelled, this.caller.leaving]),
      });
    return this.inTime(waiting, wait * 1000 + WAIT_GRACE_MS).catch(() => request);
  }

  private inTime<T>(work: (signal: AbortSignal) => Promise<T>, ms = SEND_MS): Promise<T> {
    const ended = new AbortController();
    return withDeadline(work(ended.signal), ms, 'the approvals service').finally(() => ended.abort());
  }
}

function missing(argument: string): never {
  throw new Refusal(
    'MALFORMED_TOOL_CALL',
    `${argument}: say whom to ask, since this server has no default person`,
  );
}

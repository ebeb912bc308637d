import {
  ErrorCode,
  type CallToolResult,
  type Request,
  type Result,
  type ServerCapabilities,
} from '@modelcontextprotocol/sdk/types.js';
import { canonicalJson, cut, isOutage, quote, Refusal, sameJson } from '#hacp';
import type { Caller } from './caller.js';
import type { Parts, Mode } from './mode.js';
import { ProtocolError } from './protocol-error.js';
import { Dispatcher, noResult } from './tools/dispatcher.js';
import type { Action, GuardedTool } from './tools/guarded-tool.js';
import { allowedResult, denial, NotRun, reasonsOf, refusalResult } from './tools/results.js';
import { actionCallOf, actionOf, requireSigningAgent, toolCallIn, type ToolCall } from './tools/tool-call.js';

const INSTRUCTIONS =
  'Some of these tools act in the name of a person, and need their signed authority. If a result says that the call was ' +
  'not run and gives a link, give the person that link, and when they have answered make exactly the same call again.';

/** `mode: enforce`. Only what the config lists reaches the upstream. */
export class Enforcer implements Mode {
  constructor(
    private readonly parts: Parts,
    private readonly dispatcher = new Dispatcher(parts.core, parts.upstream, parts.catalog),
  ) {}

  /** The server's own instructions are left out: they are not pinned, and they describe tools that are hidden. */
  greeting(): { capabilities: ServerCapabilities; instructions?: string } {
    const { config, agent } = this.parts;
    const lists = (prefix: string) => config.methods.some((method) => method.startsWith(prefix));
    const capabilities = {
      tools: { listChanged: true },
      ...(lists('resources/') && { resources: { listChanged: true } }),
      ...(lists('prompts/') && { prompts: { listChanged: true } }),
      ...(lists('completion/') && { completions: {} }),
    };
    return { capabilities, instructions: agent && INSTRUCTIONS };
  }

  async handle({ method, params }: Request, caller: Caller): Promise<Result> {
    const { config, upstream, catalog } = this.parts;
    if (method === 'tools/call')
      return this.call(params, caller).catch((error: unknown) => this.refusalOf(error));
    if (method === 'tools/list')
      return { tools: await catalog.offeredBy(await upstream.checkedConnection()) };
    if (!config.methods.some((listed) => listed === method))
      throw new ProtocolError(
        ErrorCode.MethodNotFound,
        `the gateway's config lists no method ${quote(method)}`,
      );
    const request = { method, params: { ...params, _meta: undefined } };
    return this.dispatcher
      .pass(await upstream.checkedConnection(), request, caller)
      .catch(ProtocolError.relay);
  }

  private async call(params: unknown, caller: Caller): Promise<Result> {
    const { upstream, catalog, agent } = this.parts;
    const call = toolCallIn(params);
    const { name, args, envelope } = call;
    const tool = catalog.entryFor(name);
    if (tool === 'pass') {
      const connection = await upstream.checkedConnection();
      await catalog.require(name, connection);
      const request = { method: 'tools/call', params: { name, arguments: args } };
      return this.dispatcher.pass(connection, request, caller).catch(noResult);
    }
    const action = actionOf(tool, args);
    return envelope === undefined
      ? requireSigningAgent(agent, caller).call(tool, action, caller, this.dispatcher)
      : this.callSigned(tool, action, call, caller);
  }

  private async callSigned(
    tool: GuardedTool,
    action: Action,
    call: ToolCall,
    caller: Caller,
  ): Promise<CallToolResult> {
    const actionCall = actionCallOf(tool, action, call.envelope, caller);
    await this.dispatcher.check(tool, call.args);
    const answer = await this.dispatcher.run(tool, actionCall, caller);
    const { receipt } = answer;
    // A repeat is answered without the policy, and its stored result must not pass for that of another call.
    if (!sameJson((call.envelope as { action?: unknown }).action ?? null, action)) {
      const why = `the envelope is for another call. The action of this one is ${cut(canonicalJson(action), 2000)}`;
      throw new NotRun('ENVELOPE_MISMATCH', why, receipt.verdict === 'DENY' ? { receipt } : {});
    }
    if (receipt.verdict === 'ALLOW') return allowedResult(answer);
    if (receipt.verdict === 'DENY') throw denial(receipt);
    const why = `the Decision's principal must review it (${reasonsOf(receipt)}). Ask them, then send the same envelope again.`;
    throw new NotRun('REVIEW_NEEDED', why, { receipt });
  }

  private refusalOf(error: unknown): CallToolResult {
    const { code, detail } = this.parts.core.problems.of(error);
    const isPassing = !(error instanceof Refusal) || isOutage(error) || code === 'ACTION_IN_PROGRESS';
    const advice = isPassing ? '. It is safe to make exactly the same call again in a moment.' : '';
    return refusalResult(code, detail + advice, error instanceof NotRun ? error.more : {});
  }
}

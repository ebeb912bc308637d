import {
  CallToolResultSchema,
  type CallToolResult,
  type Request,
  type Result,
} from '@modelcontextprotocol/sdk/types.js';
import { cut, Refusal, type ActionEnvelope } from '#hacp';
import type { ActionCall, Performed, RunAnswer } from '#receiver';
import type { Core } from '../../core/core.js';
import type { Caller } from '../caller.js';
import { reasonOf, type Connection } from '../upstream/connection.js';
import type { Upstream } from '../upstream/upstream.js';
import type { Catalog } from './catalog.js';
import { checkArguments } from './check-arguments.js';
import { argumentsOf, routeOf, type Arguments, type GuardedTool } from './guarded-tool.js';
import { textResult, withoutHacpMeta } from './results.js';

/** Sends the upstream what enforcing lets through. */
export class Dispatcher {
  constructor(
    private readonly core: Core,
    private readonly upstream: Upstream,
    private readonly catalog: Catalog,
  ) {}

  /** Refuses, before a person is asked or anything is spent, a call that could not be dispatched. */
  async check(tool: GuardedTool, args: Arguments): Promise<void> {
    checkArguments(await this.catalog.require(tool.name, await this.upstream.checkedConnection()), args);
  }

  /** Has the receiver judge a call, and dispatches it if that allows it. If `beforeDispatch` throws, the call has FAILED. */
  async run(
    tool: GuardedTool,
    call: ActionCall,
    caller: Caller,
    beforeDispatch?: () => Promise<void>,
  ): Promise<RunAnswer<CallToolResult>> {
    const answer = await this.core.receiver.run<CallToolResult>(call, async ({ envelope }) => {
      let connection: Connection;
      try {
        // The server may have been restarted, or its tool changed, since `check`.
        connection = await this.upstream.connection();
        await this.catalog.require(tool.name, connection);
        await beforeDispatch?.();
        if (!connection.isOpen) throw new Refusal('UPSTREAM_UNREACHABLE', 'the MCP server has just stopped');
      } catch (error) {
        return {
          outcome: 'FAILED',
          result: textResult(`Not run: ${this.core.problems.log(error).detail}`, true),
        };
      }
      return this.dispatch(tool, envelope, connection, caller);
    });
    this.core.tally.answered(routeOf(tool.name), answer);
    return answer;
  }

  /** For a tool or a method that needs no authority. */
  async pass(connection: Connection, request: Request, { signal, onprogress }: Caller): Promise<Result> {
    const { timeoutMs: timeout, answerBytes } = this.core.config.limits;
    const result = await connection.request(request, { signal, onprogress, timeout });
    if (sizeOf(result) > answerBytes) throw new Error(`the MCP server's answer is over ${answerBytes} bytes`);
    return withoutHacpMeta(result);
  }

  /** The upstream gets the signed arguments, and nothing else of the caller's. */
  private async dispatch(
    { name, config }: GuardedTool,
    envelope: ActionEnvelope,
    connection: Connection,
    { onprogress }: Caller,
  ): Promise<Performed<CallToolResult>> {
    const { timeoutMs: timeout, answerBytes } = this.core.config.limits;
    const request = { method: 'tools/call', params: { name, arguments: argumentsOf(envelope) } };
    try {
      const result = withoutHacpMeta(
        await connection.request(request, { onprogress, timeout }),
      ) as CallToolResult;
      if (!CallToolResultSchema.safeParse(result).success)
        throw new Error('its answer is not the result of a tool');
      const outcome = result.isError ? config.isError : 'SUCCEEDED';
      const tooLarge = textResult(`The result is over the gateway's limit of ${answerBytes} bytes.`, true);
      return { outcome, result: sizeOf(result) > answerBytes ? tooLarge : result };
    } catch (error) {
      return { outcome: 'UNKNOWN', result: noResult(error) };
    }
  }
}

export const noResult = (error: unknown): CallToolResult =>
  textResult(`The MCP server gave no result: ${cut(reasonOf(error), 1000)}`, true);

const sizeOf = (result: Result): number => Buffer.byteLength(JSON.stringify(result));

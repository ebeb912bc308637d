import type { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import {
  CallToolRequestSchema,
  ListToolsRequestSchema,
  type CallToolResult,
} from '@modelcontextprotocol/sdk/types.js';
import { asRefusal } from '#approvals';
import { quote, Refusal } from '#hacp';
import { isHcpTool } from '#hcp';
import { newServer } from '#mcp';
import { declarations, INSTRUCTIONS } from './declarations.js';
import { failure } from './results.js';
import { ToolCall, type Caller } from './tool-call.js';

/** What a caller may be told of an error. */
export type Explain = (error: unknown) => { code: string; detail: string };

/** The four tools for one agent. It keeps no state that matters, so it may serve one request or many. */
export function createServer(caller: Caller, explain: Explain): McpServer {
  const mcp = newServer(
    { name: 'hacp-approvals', title: 'HACP Approvals' },
    { instructions: INSTRUCTIONS, capabilities: { tools: {} } },
  );
  // Not `registerTool`, which would check HCP's arguments more strictly than HCP does, and word the errors its own way.
  mcp.server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: declarations(caller.defaults) }));
  mcp.server.setRequestHandler(CallToolRequestSchema, ({ params }, { signal }) =>
    run(new ToolCall(caller, signal), params.name, params.arguments ?? {}).catch((error: unknown) => {
      const { code, detail } = explain(asRefusal(error));
      // A model needs the time to choose `notAfter`, and often does not know it.
      const clock = detail.includes('notAfter') ? `. It is now ${new Date().toISOString()}` : '';
      return failure(code, detail + clock);
    }),
  );
  return mcp;
}

async function run(call: ToolCall, name: string, given: Record<string, unknown>): Promise<CallToolResult> {
  // Some models write null for an argument that they leave out.
  const args = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== null));
  if (isHcpTool(name)) return call.ask(name, args);
  if (name === 'request_authority') return call.requestAuthority(args);
  if (name === 'check_request') return call.check(args);
  throw new Refusal('MALFORMED_TOOL_CALL', `there is no tool ${quote(name)}`);
}

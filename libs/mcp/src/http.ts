import type { IncomingHttpHeaders } from 'node:http';
import type { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { WebStandardStreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js';

const READ_BY_THE_SDK = ['accept', 'content-type', 'mcp-protocol-version'];

export interface Post {
  url: string;
  headers: IncomingHttpHeaders;
  /** The body, already parsed. */
  message: unknown;
  /** Answers with an event stream, which can carry progress before the result. Otherwise the answer is plain JSON. */
  asStream?: boolean;
}

/**
 * Answers one message, and closes `server` once `send` is done with the response. There is no MCP session, so any replica
 * can take any call.
 */
export async function answerPost<T>(
  server: McpServer,
  { url, headers, message, asStream = false }: Post,
  send: (response: Response) => T | Promise<T>,
): Promise<T> {
  const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: !asStream });
  const passed = READ_BY_THE_SDK.flatMap((name) =>
    headers[name] ? [[name, String(headers[name])] as [string, string]] : [],
  );
  await server.connect(transport);
  try {
    const request = new Request(url, { method: 'POST', headers: passed });
    return await send(await transport.handleRequest(request, { parsedBody: message }));
  } finally {
    await server.close();
  }
}

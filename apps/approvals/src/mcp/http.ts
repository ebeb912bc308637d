import type { IncomingHttpHeaders } from 'node:http';
import { WebStandardStreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js';
import { createServer, type Explain } from './server.js';
import type { Caller } from './tool-call.js';

const READ_BY_THE_SDK = ['accept', 'content-type', 'mcp-protocol-version'];

/** Answers one message with plain JSON. There is no MCP session, so any replica can take any call. */
export async function answerPost(
  { url, headers, message }: { url: string; headers: IncomingHttpHeaders; message: unknown },
  caller: Caller,
  explain: Explain,
): Promise<Response> {
  const server = createServer(caller, explain);
  const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
  const passed = READ_BY_THE_SDK.flatMap((name) =>
    headers[name] ? [[name, String(headers[name])] as [string, string]] : [],
  );
  await server.connect(transport);
  try {
    return await transport.handleRequest(new Request(url, { method: 'POST', headers: passed }), {
      parsedBody: message,
    });
  } finally {
    await server.close();
  }
}

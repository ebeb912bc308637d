import { once } from 'node:events';
import { Readable, type Writable } from 'node:stream';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { ErrorCode } from '@modelcontextprotocol/sdk/types.js';
import { tooLarge } from '#api';
import type { AgentRequests } from '#approvals';
import { splitLines } from '#evidence';
import { isObject, parseAs, parseJson } from '#hacp';
import { Defaults, MAX_MESSAGE_BYTES } from './defaults.js';
import { Repeats } from './repeats.js';
import { createServer } from './server.js';

export interface StdioOptions {
  requests: AgentRequests;
  defaults: Defaults;
  input: Readable;
  /** Gets nothing but the protocol. */
  output: Writable;
  warn: (text: string) => void;
}

/** Serves the tools until `input` ends. Calls that are still waiting then answer PENDING. */
export async function serveStdio({ requests, defaults, input, output, warn }: StdioOptions): Promise<void> {
  const leaving = new AbortController();
  const caller = {
    agent: '',
    requests,
    repeats: new Repeats(),
    defaults: parseAs(Defaults, defaults, 'WRONG_CALL'),
    leaving: leaving.signal,
  };
  const mcp = createServer(caller, (error) => {
    const { code = 'FAILED', message } = error as { code?: string; message: string };
    return { code, detail: message };
  });
  mcp.server.onerror = ({ name, message }) =>
    warn(name === 'ZodError' ? 'a line that is no JSON-RPC message was ignored' : message);
  const checked = Readable.from(strictLines(input, output), { objectMode: false });
  await mcp.connect(new StdioServerTransport(checked, output));
  await once(checked, 'end').finally(() => leaving.abort());
}

/** The SDK reads with `JSON.parse`, which would round a long account number or drop a repeated limit, unnoticed. */
async function* strictLines(input: Readable, output: Writable): AsyncGenerator<string> {
  for await (const lines of splitLines(input, MAX_MESSAGE_BYTES)) {
    for (const { bytes } of lines) {
      try {
        if (!bytes) throw tooLarge(MAX_MESSAGE_BYTES);
        yield `${JSON.stringify(parseJson(bytes))}\n`;
      } catch (cause) {
        const error = { code: ErrorCode.ParseError, message: (cause as Error).message };
        output.write(`${JSON.stringify({ jsonrpc: '2.0', id: bytes && idOf(bytes), error })}\n`);
      }
    }
  }
}

/** With the id, the client can fail that call at once. */
function idOf(bytes: Uint8Array): string | number | undefined {
  try {
    const message: unknown = JSON.parse(Buffer.from(bytes).toString());
    const id = isObject(message) ? message.id : undefined;
    return typeof id === 'string' || typeof id === 'number' ? id : undefined;
  } catch {
    return undefined;
  }
}

import { once } from 'node:events';
import { Readable, type Writable } from 'node:stream';
import type { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { ErrorCode } from '@modelcontextprotocol/sdk/types.js';
import { tooLarge } from '#api';
import { splitLines } from '#evidence';
import { isObject, parseJson } from '#hacp';

export interface Stdio {
  input: Readable;
  /** Gets nothing but the protocol. */
  output: Writable;
  /** The longest message that is taken. */
  maxBytes: number;
  warn: (text: string) => void;
}

/** A message that is this many times too long is still read for its id, without which its client waits until it times out. */
const OVERLONG_FACTOR = 4;

/** Connects a server to a pair of streams, and resolves when the input ends. Calls under way can still answer after that. */
export async function connectStdio(mcp: McpServer, stdio: Stdio): Promise<void> {
  mcp.server.onerror = ({ name, message }) =>
    stdio.warn(name === 'ZodError' ? 'a line that is no JSON-RPC message was ignored' : message);
  const checked = Readable.from(strictLines(stdio), { objectMode: false });
  await mcp.connect(new StdioServerTransport(checked, stdio.output));
  await once(checked, 'end');
}

/** The SDK reads with `JSON.parse`, which would round a long account number or drop a repeated limit, unnoticed. */
async function* strictLines({ input, output, maxBytes }: Stdio): AsyncGenerator<string> {
  for await (const lines of splitLines(input, OVERLONG_FACTOR * maxBytes)) {
    for (const { bytes } of lines) {
      try {
        if (!bytes || bytes.length > maxBytes) throw tooLarge(maxBytes);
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

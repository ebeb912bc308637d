import type { Readable } from 'node:stream';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import { splitLines } from '#evidence';
import type { Command, Endpoint, UpstreamAddress } from './address.js';

/** Past this the connection is ended, since the rest of the message cannot be skipped. */
const MAX_ANSWER_BYTES = 16 * 1024 * 1024;
const MAX_STDERR_LINE_BYTES = 4096;

export type OnStderr = (line: string) => void;

export const transportTo = (address: UpstreamAddress, onStderr: OnStderr): Transport =>
  'command' in address ? toCommand(address, onStderr) : toEndpoint(address);

/** The SDK gives the child only a few harmless variables besides `env`, so the gateway's tokens stay here. */
function toCommand({ command: [command = '', ...args], env, cwd }: Command, onStderr: OnStderr): Transport {
  const transport = new StdioClientTransport({
    command,
    args,
    env,
    cwd,
    stderr: 'pipe',
    maxBufferSize: MAX_ANSWER_BYTES,
  });
  void relayLines(transport.stderr as Readable, onStderr);
  return transport;
}

async function relayLines(stream: Readable, onLine: OnStderr): Promise<void> {
  for await (const lines of splitLines(stream, MAX_STDERR_LINE_BYTES))
    for (const { bytes } of lines)
      onLine(bytes ? Buffer.from(bytes).toString() : '(a line too long to show)');
}

function toEndpoint({ url, headers }: Endpoint): Transport {
  const transport = new StreamableHTTPClientTransport(new URL(url), {
    requestInit: { headers },
    fetch: async (...request) => bounded(await fetch(...request), () => void transport.close()),
  });
  return transport;
}

/** The SDK would read an answer of any length into memory. */
function bounded(response: Response, onExcess: () => void): Response {
  let length = 0;
  const counter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      if ((length += chunk.length) <= MAX_ANSWER_BYTES) return controller.enqueue(chunk);
      controller.error(new Error(`its answer is over ${MAX_ANSWER_BYTES} bytes`));
      onExcess();
    },
  });
  return response.body ? new Response(response.body.pipeThrough(counter), response) : response;
}

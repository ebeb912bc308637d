import type { Readable, Writable } from 'node:stream';
import type { AgentRequests } from '#approvals';
import { parseAs } from '#hacp';
import { connectStdio } from '#mcp';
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
  await connectStdio(mcp, { input, output, warn, maxBytes: MAX_MESSAGE_BYTES }).finally(() =>
    leaving.abort(),
  );
}

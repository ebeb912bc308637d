import { once } from 'node:events';
import type { Readable, Writable } from 'node:stream';
import { setImmediate as nextIteration } from 'node:timers/promises';
import type { Core } from '../core/core.js';
import { MAX_MESSAGE_BYTES } from './caller.js';

/** Serves the config's MCP server until `input` ends or `signal` is aborted, and then finishes the calls under way. */
export async function serveStdio(
  core: Core,
  { input, output, signal }: { input: Readable; output: Writable; signal: AbortSignal },
): Promise<void> {
  const { mcp: config, file } = core.config;
  if (!config) throw file.fault(['mcp'], '--stdio needs this section');
  // The SDK is slow to load, and a gateway with only routes never needs it.
  const { McpProxy } = await import('./proxy.js');
  const { connectStdio } = await import('#mcp');
  const proxy = await McpProxy.open(core, config);
  const leaving = new AbortController();
  const mcp = proxy.serverFor('stdio', leaving.signal);
  const stopRelay = proxy.onListChanged((notification) => {
    if (mcp.server.getClientVersion()) mcp.server.notification(notification).catch(() => undefined);
  });
  // A client that has gone leaves a broken pipe, which must not end the process in the middle of a call.
  output.on('error', () => leaving.abort());
  try {
    const warn = (text: string) => core.logger.warn(text);
    const served = connectStdio(mcp, { input, output, warn, maxBytes: MAX_MESSAGE_BYTES });
    if (!signal.aborted) await Promise.race([served, once(signal, 'abort')]);
    served.catch(() => undefined);
  } finally {
    stopRelay();
    input.destroy();
    if (signal.aborted) leaving.abort();
    // The last request that was read begins, and the last answer is written, some promises later.
    await nextIteration();
    await proxy.settled();
    await nextIteration();
  }
}

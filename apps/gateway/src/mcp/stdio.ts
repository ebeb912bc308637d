import type { Readable, Writable } from 'node:stream';
import type { Core } from '../core/core.js';

/** Serves the config's MCP server until `input` ends or `signal` is aborted. */
export function serveStdio(
  core: Core,
  _: { input: Readable; output: Writable; signal: AbortSignal },
): Promise<void> {
  return Promise.reject(core.config.file.fault(['mcp'], 'it cannot be served yet'));
}

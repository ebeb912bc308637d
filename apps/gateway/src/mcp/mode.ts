import type { Request, Result, ServerCapabilities } from '@modelcontextprotocol/sdk/types.js';
import type { Core } from '../core/core.js';
import type { SigningAgent } from './agent/signing-agent.js';
import type { Caller } from './caller.js';
import type { McpConfig } from './config.js';
import type { Catalog } from './tools/catalog.js';
import type { Upstream } from './upstream/upstream.js';

/** How requests are answered: by enforcing, or by observing. */
export interface Mode {
  /** What `initialize` answers. */
  greeting(): { capabilities: ServerCapabilities; instructions?: string };
  /** Answers any request but `initialize` and `ping`. */
  handle(request: Request, caller: Caller): Promise<Result>;
}

/** What both modes work with. */
export interface Parts {
  core: Core;
  config: McpConfig;
  upstream: Upstream;
  catalog: Catalog;
  agent?: SigningAgent;
}

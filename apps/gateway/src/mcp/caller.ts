import type { ProgressCallback } from '@modelcontextprotocol/sdk/shared/protocol.js';

/** Who sent a request, and how to reach them while it runs. */
export interface Caller {
  /** Over HTTP, the authenticated agent if there is one. On stdio, whoever started the gateway holds its keys anyway. */
  identity: { agent: string | undefined } | 'stdio';
  /** Aborted when the caller cancels or leaves. That never stops a guarded call, whose result a retry collects. */
  signal: AbortSignal;
  /** Present if the caller asked for progress. */
  onprogress?: ProgressCallback;
}

export const agentOf = ({ identity }: Caller): string | undefined =>
  identity === 'stdio' ? undefined : identity.agent;

/** One message from a client. */
export const MAX_MESSAGE_BYTES = 4 * 1024 * 1024;

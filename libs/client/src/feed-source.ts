import { serverEvents } from './server-events.js';
import type { Transport } from './transport.js';

/**
 * Delivers feed items and freshness statements, as JSON text, until it fails or is aborted. Nothing that it delivers
 * is trusted. `from` is the first item that the mirror lacks, and `headers` go with any request to the ledger's feed.
 */
export type FeedSource = (
  deliver: (message: string) => Promise<void>,
  context: { from: number; signal: AbortSignal; headers?: Record<string, string> },
) => Promise<void>;

/** The feed as Server-Sent Events. */
export const sseFeed =
  (transport: Transport): FeedSource =>
  async (deliver, { from, signal, headers }) => {
    for await (const events of serverEvents(transport, 'v1/feed/stream', {
      query: { from },
      signal,
      headers,
    }))
      for (const { data } of events) await deliver(data);
  };

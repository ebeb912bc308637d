import { createParser } from 'eventsource-parser';
import type { Transport } from './transport.js';

/**
 * Delivers feed items and freshness statements, as JSON text, until it fails or is aborted. Nothing that it delivers
 * is trusted. `from` is the first item that the mirror lacks.
 */
export type FeedSource = (
  deliver: (message: string) => Promise<void>,
  context: { from: number; signal: AbortSignal },
) => Promise<void>;

/** The ledger sends a statement at least every 5 s, so a stream that is silent for this long is dead. */
const SILENCE_MS = 12_000;
const MAX_EVENT_BYTES = 2 * 1024 * 1024;

/** The feed as Server-Sent Events. */
export const sseFeed =
  (transport: Transport): FeedSource =>
  async (deliver, { from, signal }) => {
    const connection = new AbortController();
    const hangUp = () => connection.abort();
    signal.addEventListener('abort', hangUp);
    let timer = setTimeout(hangUp, SILENCE_MS);
    const messages: string[] = [];
    const parser = createParser({ onEvent: ({ data }) => messages.push(data) });
    const decoder = new TextDecoder();
    let unparsed = 0;
    try {
      for await (const chunk of transport.stream('v1/feed/stream', {
        query: { from },
        signal: connection.signal,
        once: true,
      })) {
        clearTimeout(timer);
        timer = setTimeout(hangUp, SILENCE_MS);
        parser.feed(decoder.decode(chunk, { stream: true }));
        unparsed = messages.length > 0 ? 0 : unparsed + chunk.length;
        if (unparsed > MAX_EVENT_BYTES) return;
        for (const message of messages.splice(0)) await deliver(message);
      }
    } finally {
      clearTimeout(timer);
      signal.removeEventListener('abort', hangUp);
      hangUp();
    }
  };

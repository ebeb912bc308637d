import { createParser, type EventSourceMessage } from 'eventsource-parser';
import type { Call, Transport } from './transport.js';

/** The ledger sends an event at least every 5 s, so a stream that is silent for this long is dead. */
const SILENCE_MS = 12_000;
const MAX_EVENT_BYTES = 2 * 1024 * 1024;

/** The Server-Sent Events of one connection, a group for each chunk. */
export async function* serverEvents(
  transport: Transport,
  path: string,
  { query, headers, signal }: Pick<Call, 'query' | 'headers' | 'signal'>,
): AsyncGenerator<EventSourceMessage[]> {
  const connection = new AbortController();
  const hangUp = () => connection.abort();
  signal?.addEventListener('abort', hangUp);
  let timer = setTimeout(hangUp, SILENCE_MS);
  const events: EventSourceMessage[] = [];
  const parser = createParser({ onEvent: (event) => events.push(event) });
  const decoder = new TextDecoder();
  let unparsed = 0;
  try {
    for await (const chunk of transport.stream(path, {
      query,
      headers,
      signal: connection.signal,
      once: true,
    })) {
      clearTimeout(timer);
      timer = setTimeout(hangUp, SILENCE_MS);
      parser.feed(decoder.decode(chunk, { stream: true }));
      unparsed = events.length > 0 ? 0 : unparsed + chunk.length;
      if (unparsed > MAX_EVENT_BYTES) return;
      yield events.splice(0);
    }
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener('abort', hangUp);
    hangUp();
  }
}

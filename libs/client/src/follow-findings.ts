import { FindingItem, type FindingStreamQuery } from '#api';
import { checkAs, parseJson } from '#hacp';
import { serverEvents } from './server-events.js';
import { LedgerError, type Transport } from './transport.js';

const RECONNECT_MS = 1000;

export interface FollowOptions {
  /** Ends the stream, with no error. */
  signal?: AbortSignal;
  /** Called with the cause when the stream breaks, and with nothing when it works again. */
  onOutage?: (cause?: LedgerError) => void;
}

/** Reconnects after an outage, and goes on after the last event. An error that will not pass, such as a deleted token, is thrown. */
export async function* followFindings(
  transport: Transport,
  query: FindingStreamQuery,
  { signal, onOutage }: FollowOptions,
): AsyncGenerator<FindingItem> {
  let { cursor } = query;
  let isBroken = false;
  while (!signal?.aborted) {
    try {
      for await (const events of serverEvents(transport, 'v1/findings/stream', {
        query: { ...query, cursor },
        signal,
      })) {
        if (isBroken) onOutage?.();
        isBroken = false;
        for (const { event, id = cursor, data } of events) {
          if (event === 'finding') yield checkAs(FindingItem, parseJson(data), 'UNEXPECTED_ANSWER');
          cursor = id;
        }
      }
    } catch (error) {
      if (signal?.aborted) return;
      if (!(error instanceof LedgerError && error.isTransient)) throw error;
      if (!isBroken) onOutage?.(error);
      isBroken = true;
    }
    await new Promise((resolve) => setTimeout(resolve, RECONNECT_MS));
  }
}

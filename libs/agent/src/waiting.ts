import { setTimeout as sleep } from 'node:timers/promises';
import { APPROVAL_LIMITS, type WaitOptions } from '#approvals';
import { isOutage } from '#hacp';

/** A request that waits for a person. */
export interface Pending {
  /** Keep it, to go on waiting in another process. */
  id: string;
  /** Where the person answers. It grants nothing by itself. */
  url: string;
  expiresAt: string;
}

export interface WaitingOptions {
  /** Called once, if the person has not answered yet. Show them the link. */
  onPending?: (pending: Pending) => unknown;
  /** Stops the waiting, and throws its reason. The request stays open. */
  signal?: AbortSignal;
}

/** How long an outage is borne when there is no later expiry to wait for. */
const OUTAGE_MS = 60_000;
const PAUSE_MS = { first: 100, longest: 5000 };

/** Long-polls until a request is no longer pending. `first` is the state that the caller already has. */
export async function untilSettled<T extends Pending & { state: string }>(
  first: T | undefined,
  poll: (options: WaitOptions) => Promise<T>,
  { onPending, signal }: WaitingOptions,
): Promise<T> {
  let request = first ?? (await throughOutages(() => poll({ signal }), { signal }));
  const { id, url, expiresAt, state } = request;
  if (state === 'PENDING') await onPending?.({ id, url, expiresAt });
  while (request.state === 'PENDING') {
    const askedAt = performance.now();
    request = await throughOutages(() => poll({ wait: APPROVAL_LIMITS.waitSeconds, signal }), {
      signal,
      expiresAt,
    });
    // A service that is shutting down ends its polls at once, and must not be asked in a tight loop.
    if (request.state === 'PENDING' && performance.now() - askedAt < 1000) await pause(500, signal);
  }
  return request;
}

/** Repeats a read while the servers cannot answer, until a minute after the request has expired. */
export async function throughOutages<T>(
  read: () => Promise<T>,
  { signal, expiresAt }: { signal?: AbortSignal; expiresAt?: string },
): Promise<T> {
  const deadline = Math.max(Date.now(), expiresAt ? Date.parse(expiresAt) : 0) + OUTAGE_MS;
  for (let ms = PAUSE_MS.first; ; ms = Math.min(2 * ms, PAUSE_MS.longest)) {
    try {
      return await unlessAborted(read, signal);
    } catch (error) {
      if (!isOutage(error) || Date.now() > deadline) throw error;
    }
    await pause(ms * (0.5 + Math.random() / 2), signal);
  }
}

/** Throws the signal's own reason, which the transport would report as an outage. */
export async function unlessAborted<T>(work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  signal?.throwIfAborted();
  return work().catch((error: unknown) => {
    signal?.throwIfAborted();
    throw error;
  });
}

const pause = (ms: number, signal?: AbortSignal): Promise<void> =>
  unlessAborted(() => sleep(ms, undefined, { signal }), signal);

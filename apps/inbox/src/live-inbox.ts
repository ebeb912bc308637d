import { useEffect, useState } from 'preact/hooks';
import { APPROVAL_LIMITS, type InboxPage } from '#approvals';
import type { InboxClient } from '#inbox';

export interface LiveInbox {
  /** The first page, as it last was. */
  page?: InboxPage;
  /** Why `page` may be out of date. */
  error?: Error;
  revision: number;
}

const LONGEST_PAUSE_MS = 15_000;

/** Follows the inbox by long polling. */
export function useLiveInbox(client: InboxClient): LiveInbox {
  const [state, setState] = useState<LiveInbox>({ revision: 0 });
  useEffect(() => {
    let running = new AbortController();
    const restart = () => {
      running.abort();
      running = new AbortController();
      void follow(client, running.signal, setState);
    };
    // A phone that sleeps or changes its network leaves a poll hanging, so those events start a new one.
    const listening = new AbortController();
    for (const event of ['online', 'offline']) addEventListener(event, restart, listening);
    document.addEventListener('visibilitychange', () => document.hidden || restart(), listening);
    restart();
    return () => [listening, running].forEach((each) => each.abort());
  }, [client]);
  return state;
}

async function follow(
  client: InboxClient,
  signal: AbortSignal,
  update: (change: (state: LiveInbox) => LiveInbox) => void,
): Promise<void> {
  let since: string | undefined;
  for (let pauseMs = 0; !signal.aborted;) {
    try {
      const wait = since === undefined ? undefined : APPROVAL_LIMITS.waitSeconds;
      const page = await client.list({ since, wait, signal });
      if (page.version !== since && !signal.aborted)
        update(({ revision }) => ({ page, revision: revision + 1 }));
      [since, pauseMs] = [page.version, 0];
    } catch (error) {
      if (signal.aborted) return;
      update((state) => ({ ...state, error: error as Error }));
      [since, pauseMs] = [undefined, Math.min(LONGEST_PAUSE_MS, pauseMs * 2 || 1000)];
      await new Promise((resolve) => setTimeout(resolve, pauseMs));
    }
  }
}

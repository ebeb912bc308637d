import type { WebhookAttempt } from '#api';

const KEPT = 50;

/** The attempt log. Successes and failures are kept apart, so that a flood of the one does not push out the other. */
export interface History {
  delivered: Tally;
  failed: Tally;
}

interface Tally {
  count: number;
  /** Oldest first. */
  latest: WebhookAttempt[];
}

export const NO_HISTORY: History = { delivered: { count: 0, latest: [] }, failed: { count: 0, latest: [] } };

export const withAttempts = (
  { delivered, failed }: History,
  attempts: readonly WebhookAttempt[],
): History => ({
  delivered: add(
    delivered,
    attempts.filter(({ error }) => error === undefined),
  ),
  failed: add(
    failed,
    attempts.filter(({ error }) => error !== undefined),
  ),
});

export const newestFirst = ({ delivered, failed }: History): WebhookAttempt[] =>
  [...failed.latest, ...delivered.latest].sort((a, b) => a.at.localeCompare(b.at)).reverse();

const add = ({ count, latest }: Tally, more: WebhookAttempt[]): Tally => ({
  count: count + more.length,
  latest: [...latest, ...more].slice(-KEPT),
});

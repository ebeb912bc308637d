import type { Webhook, WebhookAttempts } from '#api';
import { overlapping } from '#webhooks';
import type { Snapshot } from '../../core/index.js';
import { newestFirst } from './history.js';
import { recordedAt } from './log-time.js';
import { failedIn, firstUndelivered, isAbandoned } from './progress.js';
import type { StoredWebhook } from './store.js';

/** Many services put a token in the path. Words are shorter than this, and tokens are not. */
const TOKEN_LIKE = /[^/]{16,}/g;

/** A webhook as it may be shown, with no secret and no credentials. */
export async function describe(webhook: StoredWebhook, snapshot: Snapshot): Promise<Webhook> {
  const { id, settings, disabled, progress, history } = webhook;
  const now = Date.now();
  const failed = failedIn(progress).sort((a, b) => b.retry.lastAt - a.retry.lastAt);
  const abandoned = failed.filter(isAbandoned).length;
  const first = firstUndelivered(progress);
  const since = (await recordedAt(snapshot, first)) ?? now;
  const overlaps = overlapping(settings.secrets, now).map(({ until }) => until);
  return {
    id,
    url: withoutCredentials(new URL(settings.url)),
    events: progress.queues.map(({ event }) => event),
    createdAt: settings.createdAt,
    state: disabled ? 'disabled' : failed.length > 0 ? 'failing' : 'active',
    reason: disabled?.reason ?? failed[0]?.retry.error,
    disabledAt: disabled?.at,
    lagEntries: Math.max(0, snapshot.size - first),
    lagSeconds: Math.max(0, Math.floor((now - since) / 1000)),
    delivered: history.delivered.count,
    failures: history.failed.count,
    retrying: failed.length - abandoned,
    abandoned,
    oldSecretsUntil: overlaps.length > 0 ? iso(Math.max(...overlaps)) : undefined,
  };
}

export const attemptsOf = ({ history, progress }: StoredWebhook): WebhookAttempts => ({
  items: newestFirst(history),
  undelivered: failedIn(progress).map(({ eventId, type, index, retry: { error, dueAt }, pausedUntil }) => ({
    eventId,
    type,
    index,
    error,
    nextAttemptAt: dueAt === null ? null : iso(Math.max(dueAt, pausedUntil)),
  })),
});

const withoutCredentials = ({ origin, pathname, search }: URL): string =>
  origin + pathname.replace(TOKEN_LIKE, '***') + (search && '?***');

const iso = (ms: number): string => new Date(ms).toISOString();

import { Webhook } from '#api';
import type { Webhooks } from '../../features/webhooks/index.js';
import { shared, type Collectors, type Sample } from '#service';

const FIGURES = [
  ['gauge', 'lag_entries', 'lagEntries', 'Entries, from the first whose events are still to be delivered'],
  ['gauge', 'lag_seconds', 'lagSeconds', 'Age of the first entry whose events are still to be delivered'],
  ['gauge', 'abandoned_events', 'abandoned', 'Events that have used up their retries'],
  ['counter', 'delivered_total', 'delivered', 'Attempts that succeeded'],
  ['counter', 'failures_total', 'failures', 'Attempts that failed'],
] as const;

/** These come from the state, so every replica gives the same values, whichever one delivers. */
export function collectWebhooks(metrics: Collectors, webhooks: Webhooks): void {
  const list = shared(() => webhooks.list());
  for (const [type, name, member, help] of FIGURES)
    metrics.labelled(type, `webhook_${name}`, help, ['webhook'], async () =>
      (await list()).map((each) => [{ webhook: each.id }, each[member]]),
    );
  metrics.labelled(
    'gauge',
    'webhook_state',
    '1 for the state that a webhook is in',
    ['webhook', 'state'],
    async () =>
      (await list()).flatMap(({ id, state: actual }) =>
        Webhook.shape.state.options.map((state): Sample => [
          { webhook: id, state },
          Number(state === actual),
        ]),
      ),
  );
}

import { z } from 'zod';
import { Count } from '#evidence';
import { Time } from '#hacp';

export const WEBHOOK_LIMITS = {
  webhooks: 32,
  webhookUrlCharacters: 2048,
  webhookBodyBytes: 20_000,
} as const;

const DAY_SECONDS = 86_400;

/** What a webhook can subscribe to. */
export const WebhookEvent = z.enum(['violation', 'notice', 'revocation'], {
  error: 'expected violation, notice or revocation',
});
export type WebhookEvent = z.infer<typeof WebhookEvent>;

export const WebhookRequest = z.strictObject({
  url: z
    .url({ protocol: /^https?$/, error: 'expected an http:// or https:// URL' })
    .max(
      WEBHOOK_LIMITS.webhookUrlCharacters,
      `expected at most ${WEBHOOK_LIMITS.webhookUrlCharacters} characters`,
    )
    .describe('A user and password in it are sent as Basic authentication'),
  events: z.array(WebhookEvent).min(1).max(16),
});
export type WebhookRequest = z.infer<typeof WebhookRequest>;

export const Webhook = z.object({
  id: z.string(),
  url: z.string().describe('Without its user, password and query, and with long path segments masked'),
  events: z.array(z.string()),
  createdAt: Time,
  state: z.enum(['active', 'failing', 'disabled']).describe('failing: some event is retrying or abandoned'),
  reason: z.string().optional().describe('Why it is failing or disabled'),
  disabledAt: Time.optional(),
  lagEntries: Count.describe('Entries of the log, from the first whose events are still to be delivered'),
  lagSeconds: Count.describe('The age of that entry'),
  delivered: Count.describe('Attempts that succeeded'),
  failures: Count.describe('Attempts that failed'),
  retrying: Count.describe('Events that have failed, and will be tried again'),
  abandoned: Count.describe('Events that have used up their retries'),
  oldSecretsUntil: Time.optional().describe('Until when an earlier secret signs too'),
});
export type Webhook = z.infer<typeof Webhook>;

export const WebhookList = z.object({ items: z.array(Webhook) });

export const WebhookWithSecret = Webhook.extend({ secret: z.string().describe('Shown only now') });
export type WebhookWithSecret = z.infer<typeof WebhookWithSecret>;

const aboutEvent = {
  eventId: z.string().describe('Its webhook-id header'),
  type: z.string(),
  index: Count.describe('The entry that caused it or, for a finding, the last one of that batch'),
};

export const WebhookAttempt = z.object({
  ...aboutEvent,
  at: Time,
  durationMs: Count,
  status: z.int().optional().describe('The HTTP status, if there was an answer'),
  error: z.string().optional().describe('Absent if the event was delivered'),
});
export type WebhookAttempt = z.infer<typeof WebhookAttempt>;

export const WebhookAttempts = z.object({
  items: z.array(WebhookAttempt).describe('The last 50 that succeeded and 50 that failed, newest first'),
  undelivered: z
    .array(
      z.object({
        ...aboutEvent,
        error: z.string(),
        nextAttemptAt: Time.nullable().describe('null if it is abandoned'),
      }),
    )
    .describe('The events that are retrying or abandoned'),
});
export type WebhookAttempts = z.infer<typeof WebhookAttempts>;

export const WebhookReplay = z
  .strictObject({
    fromIndex: Count.optional().describe('Send again what the entries from this index on caused'),
    fromTime: Time.optional().describe('Or the entries that were recorded from this time on'),
  })
  .refine(({ fromIndex, fromTime }) => (fromIndex === undefined) !== (fromTime === undefined), {
    error: 'give either fromIndex or fromTime',
  });
export type WebhookReplay = z.infer<typeof WebhookReplay>;

export const WebhookRotation = z.strictObject({
  overlapSeconds: Count.max(30 * DAY_SECONDS)
    .default(DAY_SECONDS)
    .describe('For how long the old secret signs too'),
});
export type WebhookRotation = z.input<typeof WebhookRotation>;

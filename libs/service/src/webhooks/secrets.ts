import { createHmac, randomBytes } from 'node:crypto';
import { Refusal } from '#hacp';

const PREFIX = 'whsec_';
/** Each adds a signature to every request. */
const MAX_OLD_SECRETS = 4;

export interface Secrets {
  current: string;
  /** Earlier secrets, each with the time until which it signs too. */
  old: { secret: string; until: number }[];
}

export const newSecrets = (): Secrets => ({ current: PREFIX + randomBytes(32).toString('base64'), old: [] });

export const overlapping = ({ old }: Secrets, now: number): Secrets['old'] =>
  old.filter(({ until }) => until > now);

/** A second rotation keeps the first one's overlap, since the endpoint may still have only the oldest secret. */
export function rotated(secrets: Secrets, overlapMs: number, now: number): Secrets {
  const all = [{ secret: secrets.current, until: Infinity }, ...secrets.old];
  const shortened = all.map(({ secret, until }) => ({ secret, until: Math.min(until, now + overlapMs) }));
  const old = overlapping({ ...secrets, old: shortened }, now);
  if (old.length <= MAX_OLD_SECRETS) return { ...newSecrets(), old };
  throw new Refusal(
    'BAD_BODY',
    `overlapSeconds: ${MAX_OLD_SECRETS} earlier secrets still sign; wait for one to expire, or give 0 to end them all`,
  );
}

/** The three headers of Standard Webhooks, with a `v1` signature by each secret that is in use. */
export function signedHeaders(
  secrets: Secrets,
  id: string,
  body: string,
  now: number,
): Record<string, string> {
  const timestamp = String(Math.floor(now / 1000));
  const signatures = [secrets.current, ...overlapping(secrets, now).map(({ secret }) => secret)].map(
    (secret) => {
      const key = Buffer.from(secret.slice(PREFIX.length), 'base64');
      return `v1,${createHmac('sha256', key).update(`${id}.${timestamp}.${body}`).digest('base64')}`;
    },
  );
  return { 'webhook-id': id, 'webhook-timestamp': timestamp, 'webhook-signature': signatures.join(' ') };
}

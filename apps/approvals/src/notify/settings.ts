import { z } from 'zod';
import { whole } from '#service';
import { DEFAULT_RETRY_SECONDS, parseAllowList } from '#webhooks';
import { parseSmtpUrl } from './smtp-url.js';

const list = z.string().transform((text) => text.split(',').map((each) => each.trim()));

/** Standard Webhooks asks for 24 to 64 bytes. */
const secret = z
  .string()
  .regex(/^whsec_[A-Za-z0-9+/]{32,86}={0,2}$/, 'expected whsec_ and 24 to 64 random bytes in base64');

const sender = z
  .string()
  .transform((text) => {
    const [, name = '', address = text] = /^"?([^"<>\p{Cc}]*?)"? *<(.*)>$/u.exec(text) ?? [];
    return { name, address };
  })
  .refine(
    ({ address }) => z.regexes.html5Email.test(address),
    'expected an address, or a name and <an address>',
  );

const webhookUrl = z
  .url({ protocol: /^https?$/, error: 'expected an http(s) URL', abort: true })
  .refine((text) => {
    const { username, password } = new URL(text);
    return !/%(?![\da-f]{2})/i.test(`${username}:${password}`);
  }, 'write a % in its user or password as %25');

export const NOTIFY_SETTINGS = {
  smtpUrl: z.string().transform(parseSmtpUrl).optional(),
  mailFrom: sender.optional(),
  mailQuietSeconds: whole(0, 86_400).default(300),
  webhookUrl: webhookUrl.optional(),
  webhookSecret: list.pipe(z.tuple([secret], secret)).optional(),
  webhookAllow: z.string().transform(parseAllowList).optional(),
  notifyRetrySeconds: list.pipe(z.array(whole(1, 7 * 86_400)).max(100)).default(DEFAULT_RETRY_SECONDS),
};

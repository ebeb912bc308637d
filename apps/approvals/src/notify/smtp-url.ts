import { isIP } from 'node:net';
import type { z } from 'zod';
import { hostOf } from '#webhooks';

/** As nodemailer takes it. */
export interface SmtpServer {
  host: string;
  port: number;
  /** TLS from the first byte. */
  secure: boolean;
  requireTLS: boolean;
  ignoreTLS: boolean;
  auth?: { user: string; pass: string };
}

/**
 * Reads `smtp://[USER:PASSWORD@]HOST[:PORT]`, or `smtps://`. The URL is never handed to nodemailer, which would take
 * options from its query that turn TLS off or run a program.
 */
export function parseSmtpUrl(text: string, context: Pick<z.RefinementCtx, 'addIssue'>): SmtpServer {
  try {
    return serverAt(new URL(text));
  } catch {
    context.addIssue(
      'expected smtp://USER:PASSWORD@HOST:PORT or smtps://, with no path or query, and with any of %/?#@ in the password percent-encoded',
    );
    return undefined as never;
  }
}

function serverAt(url: URL): SmtpServer {
  const { protocol, username, password, pathname, search, hash } = url;
  const name = hostOf(url).toLowerCase();
  const isWhole = /^smtps?:$/.test(protocol) && name !== '' && !username === !password;
  if (!isWhole || pathname.length > 1 || search || hash) throw new TypeError('not an SMTP URL');
  // nodemailer asks DNS first even for this name, and a password must not go wherever DNS says.
  const host = name === 'localhost' ? '127.0.0.1' : name;
  const isLoopback = host === '::1' || (isIP(host) === 4 && host.startsWith('127.'));
  const secure = protocol === 'smtps:';
  const auth = username
    ? { user: decodeURIComponent(username), pass: decodeURIComponent(password) }
    : undefined;
  return {
    host,
    port: Number(url.port) || (secure ? 465 : auth ? 587 : 25),
    secure,
    requireTLS: !secure && !isLoopback && auth !== undefined,
    // A local relay often offers STARTTLS with a certificate that nobody trusts, and loopback needs none.
    ignoreTLS: !secure && isLoopback,
    auth,
  };
}

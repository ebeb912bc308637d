import { createHash } from 'node:crypto';
import type { NodemailerError, Transporter } from 'nodemailer';
import { ATTEMPT_MS, type Channel, type Delivery, type WaitingRequest } from './channel.js';
import { mailAbout } from './mail-text.js';
import type { SmtpServer } from './smtp-url.js';

export interface MailOptions {
  server: SmtpServer;
  from: { name: string; address: string };
  quietMs: number;
  addressOf: (person: string) => Promise<string | undefined>;
}

/** Sends one plain-text mail about all of a person's new requests. */
export class MailChannel implements Channel {
  readonly name = 'mail';
  readonly requestsPerMessage = 500;
  readonly quietMs: number;
  private readonly attempts = new Set<AbortController>();
  private isClosed = false;

  private constructor(
    private readonly transport: Transporter,
    private readonly options: MailOptions,
  ) {
    this.quietMs = options.quietMs;
  }

  static async open(options: MailOptions): Promise<MailChannel> {
    const { createTransport } = await import('nodemailer');
    return new MailChannel(createTransport(options.server), options);
  }

  async send(requests: [WaitingRequest, ...WaitingRequest[]]): Promise<Delivery> {
    const { from, addressOf } = this.options;
    const address = await addressOf(requests[0].person);
    if (address === undefined) return { result: 'skipped' };
    const attempt = new AbortController();
    const timer = setTimeout(() => attempt.abort(), this.isClosed ? 0 : ATTEMPT_MS);
    this.attempts.add(attempt);
    try {
      await this.transport.sendMail({
        from,
        to: { name: '', address },
        ...mailAbout(requests),
        messageId: messageIdOf(requests, from.address),
        // RFC 3834: out-of-office replies are not sent to such a mail.
        headers: { 'Auto-Submitted': 'auto-generated' },
        signal: attempt.signal,
      });
      return { result: 'delivered' };
    } catch (error) {
      return attempt.signal.aborted
        ? { result: 'failed', error: 'the mail server did not finish in time' }
        : failureOf(error as NodemailerError);
    } finally {
      clearTimeout(timer);
      this.attempts.delete(attempt);
    }
  }

  close(): void {
    this.isClosed = true;
    for (const attempt of this.attempts) attempt.abort();
  }
}

/** A mail that is sent again after a crash has the same id, by which mail programs drop the repeat. */
function messageIdOf(requests: readonly WaitingRequest[], sender: string): string {
  const hash = createHash('sha256').update(requests.map(({ id }) => id).join());
  return `<${hash.digest('hex').slice(0, 32)}${sender.slice(sender.lastIndexOf('@'))}>`;
}

const CAUSES: Partial<Record<string, string>> = {
  EAUTH: 'the mail server refused the login',
  ETLS: 'the mail server did not start TLS',
  EDNS: "the mail server's name does not resolve",
  EENVELOPE: 'the mail server refused the sender or the recipient',
  EMESSAGE: 'the mail server refused the message',
};

/** The server's own answer is left out, since it quotes the address. */
function failureOf({
  code = 'no error code',
  command,
  responseCode,
  response,
  message,
}: NodemailerError): Delivery {
  const cause = CAUSES[code] ?? 'the connection to the mail server failed';
  const detail = response === undefined ? message : `${responseCode} to ${command}`;
  // Servers also answer RCPT TO with a 5xx when they want a login or will not relay, which the operator can mend.
  const isUnknownMailbox = command === 'RCPT TO' && /^55[013][ -](?!5\.7\.)/.test(response ?? '');
  return { result: 'failed', error: `${cause} (${code}: ${detail})`, isPermanent: isUnknownMailbox };
}

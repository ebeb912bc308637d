import { once } from 'node:events';
import { buffer } from 'node:stream/consumers';
import PostalMime from 'postal-mime';
import { SMTPServer } from 'smtp-server';
import { atEnd } from './processes.js';

/**
 * An SMTP server on loopback, with no TLS, which keeps the mails and logins that it is sent. `onRecipient` may wait,
 * or give the code of a refusal. A test may replace it at any time.
 */
export async function openMailServer(options = {}) {
  const mailServer = { mails: [], logins: [], recipients: [], onRecipient: () => undefined };
  const server = new SMTPServer({
    disabledCommands: ['STARTTLS'],
    disableReverseLookup: true,
    allowInsecureAuth: true,
    authOptional: true,
    closeTimeout: 1,
    onAuth({ username, password }, _, done) {
      mailServer.logins.push([username, password]);
      done(null, { user: username });
    },
    async onRcptTo({ address }, _, done) {
      mailServer.recipients.push(address);
      const responseCode = await mailServer.onRecipient(address);
      done(responseCode && Object.assign(new Error(`not for ${address}`), { responseCode }));
    },
    async onData(stream, { envelope }, done) {
      const raw = await buffer(stream);
      const recipients = envelope.rcptTo.map(({ address }) => address);
      mailServer.mails.push({ ...(await PostalMime.parse(raw)), raw: raw.toString(), recipients });
      done();
    },
    ...options,
  }).on('error', () => undefined);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  atEnd(() => new Promise((resolve) => server.close(resolve)));
  return Object.assign(mailServer, {
    port: server.server.address().port,
    to: (address) => mailServer.mails.filter(({ recipients }) => recipients.includes(address)),
  });
}

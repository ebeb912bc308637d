import { openMailServer } from '../../../../test/support/mail-server.js';
import { loadSettings } from '../settings.js';
import { MailChannel } from './mail-channel.js';

const SECRET = `whsec_${btoa('x'.repeat(32))}`;
const settingsOf = (given) => loadSettings({}, { token: 't', ...given });
const mailSettings = (smtpUrl, mailFrom = 'approvals@acme.example') => settingsOf({ smtpUrl, mailFrom });

const request = (more = {}) => ({
  id: 'prop_1',
  type: 'proposal',
  person: 'alice',
  agent: 'buyer',
  url: 'https://approvals.example/inbox/#/requests/prop_1',
  createdAt: '2026-01-01T00:00:00.000Z',
  expiresAt: '2026-01-02T00:00:00.000Z',
  ...more,
});

/** Whatever host the URL names, the mail goes to the test's own server. */
async function send({ port }, { smtpUrl, mailFrom: from }, requests = [request()]) {
  const server = { ...smtpUrl, host: '127.0.0.1', port };
  const channel = await MailChannel.open({
    server,
    from,
    quietMs: 0,
    addressOf: async () => 'alice@acme.example',
  });
  return channel.send(requests);
}

test("an agent's id stays one line of text, and a long list is cut", async () => {
  const server = await openMailServer();
  const agent = 'x"\r\nBcc: eve@evil.example\r\n.\r\n<a href=//evil.example>\u202e';
  const settings = mailSettings('smtp://localhost', '"Acme, Inc." <approvals@acme.example>');
  expect(await send(server, settings, Array(12).fill(request({ agent })))).toEqual({ result: 'delivered' });
  const [{ recipients, from, subject, text, html, headers }] = server.mails;
  expect([recipients, from, subject, html]).toEqual([
    ['alice@acme.example'],
    { name: 'Acme, Inc.', address: 'approvals@acme.example' },
    '12 requests are waiting for you',
    undefined,
  ]);
  expect(headers.map(({ key }) => key)).not.toContain('bcc');
  expect(text.split('\n').slice(0, 3)).toEqual([
    String.raw`The agent "x\"\r\nBcc: eve@evil.example\r\n.\r\n<a href=//evil.example>\u{202e}" asks for authority in your name.`,
    'Answer by 2026-01-02 00:00:00 UTC:',
    request().url,
  ]);
  expect(text).toContain('Your inbox has 2 more.');
});

test('a password goes to a server without TLS only on loopback', async () => {
  const server = await openMailServer();
  for (const host of ['mail.example', '127.0.0.1.example'])
    expect((await send(server, mailSettings(`smtp://ann:p%40ss@${host}`))).error).toMatch(
      /did not start TLS/,
    );
  expect([server.logins, server.mails]).toEqual([[], []]);
  await send(server, mailSettings('smtp://ann:p%40ss@127.0.0.1'));
  expect([server.logins, server.mails.length]).toEqual([[['ann', 'p@ss']], 1]);
});

test.each([
  ['smtp', { disabledCommands: [] }],
  ['smtps', { secure: true }],
])('over %s, a password never goes to a server whose certificate is not trusted', async (scheme, options) => {
  const server = await openMailServer({ ...options, logger: false });
  expect((await send(server, mailSettings(`${scheme}://ann:secret@mail.example`))).error).toMatch(
    /certificate/,
  );
  expect(server.logins).toEqual([]);
});

test.each([
  [450, false],
  [530, false],
  [550, true],
])(
  'a refusal with %d is permanent: %s, and its error does not quote the address',
  async (code, isPermanent) => {
    const server = await openMailServer();
    server.onRecipient = () => code;
    expect(await send(server, mailSettings('smtp://localhost'))).toEqual({
      result: 'failed',
      error: `the mail server refused the sender or the recipient (EENVELOPE: ${code} to RCPT TO)`,
      isPermanent,
    });
  },
);

test.each([
  [{ smtpUrl: 'smtp://ann:hunter2@mail.example?ignoreTLS=true' }, 'SMTP_URL'],
  [{ smtpUrl: 'smtp://ann:hunter2%zz@mail.example' }, 'SMTP_URL'],
  [{ smtpUrl: 'smtp://ann@mail.example' }, 'SMTP_URL'],
  [{ smtpUrl: 'mail.example:25' }, 'SMTP_URL'],
  [{ smtpUrl: 'smtp://mail.example' }, 'MAIL_FROM'],
  [{ smtpUrl: 'smtp://mail.example', mailFrom: 'a@b.example\r\nBcc: c@d.example' }, 'MAIL_FROM'],
  [{ mailFrom: 'a@b.example' }, 'SMTP_URL'],
  [{ webhookUrl: 'https://hooks.example' }, 'WEBHOOK_SECRET'],
  [{ webhookUrl: 'https://hooks.example', webhookSecret: `${SECRET},whsec_hunter2` }, 'WEBHOOK_SECRET'],
  [{ webhookUrl: 'https://ann:hunter2%@hooks.example', webhookSecret: SECRET }, 'WEBHOOK_URL'],
  [{ webhookSecret: SECRET }, 'WEBHOOK_URL'],
  [{ notifyRetrySeconds: '5,soon' }, 'NOTIFY_RETRY_SECONDS'],
])('%j stops the start, names %s and quotes no secret', (given, name) => {
  expect(() => settingsOf(given)).toThrow(new RegExp(`^LEDGER_APPROVALS_${name}: (?!.*hunter2)`));
});

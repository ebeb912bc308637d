import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request } from 'node:http';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { sampleProposal, startService } from '../support/approvals.js';
import { ADMIN } from '../support/ledger.js';
import { atEnd, BIN, eventually, launch, tempDir } from '../support/processes.js';
import { INSECURE_HOST } from './driver.js';
import { inviteFor, newDevice, newPerson } from './inbox-driver.js';

const [cert, key] = ['cert.pem', 'key.pem'].map((name) => join(tempDir(), name));
await launch('openssl', [
  ...'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost'.split(' '),
  '-keyout',
  key,
  '-out',
  cert,
]).done;

/** Everything here goes over HTTPS, through a proxy that takes a prefix off the path. */
const proxy = createServer({ cert: readFileSync(cert), key: readFileSync(key) }, (incoming, outgoing) => {
  const { url, method, headers } = incoming;
  if (!url.startsWith('/people/')) return outgoing.writeHead(404).end();
  const onward = request(service.url + url.slice('/people'.length), { method, headers }, (answer) =>
    answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers)),
  );
  outgoing.on('close', () => onward.destroy());
  incoming.pipe(onward.on('error', () => outgoing.destroy()));
});
await once(proxy.listen(0, '127.0.0.1'), 'listening');
atEnd(() => proxy.close().closeAllConnections());

const service = await startService({ publicUrl: `https://localhost:${proxy.address().port}/people` });
const { ledger } = service;
const agent = await service.agent();
const INBOX = `${service.publicUrl}/inbox/`;

const keysOf = async ({ id }) =>
  (await service.http(`/v1/devices?person=${encodeURIComponent(id)}`)).json.keys.map((each) => each.key);

/** What the browser has stored of each key. */
const storedIn = ({ page }) =>
  page.evaluate(async () => {
    const result = (asked) => new Promise((resolve) => (asked.onsuccess = () => resolve(asked.result)));
    const database = await result(indexedDB.open((await indexedDB.databases())[0].name));
    const devices = await result(database.transaction('devices').objectStore('devices').getAll());
    return devices.map(({ secret: { wrapped, privateKey }, invite }) => ({
      wrapped: !!wrapped,
      extractable: privateKey?.extractable,
      invite,
    }));
  });

async function approveOn(device, person) {
  const { id, url } = await agent.approvals.propose(sampleProposal(person));
  await device.page.goto(url);
  await device.field('Yes, that is what I want').check();
  await device.tap('Approve and sign');
  await device.sees('Approved and signed');
  return (await agent.approvals.proposal(id)).decision;
}

/** Runs a command that a page shows, through a real shell, as the admin. */
async function runCommandOn({ page }) {
  const command = await page.locator('.copyable code').innerText();
  const env = {
    LEDGER_URL: ledger.url,
    LEDGER_TOKEN: ADMIN,
    LEDGER_VERIFIER_KEY: ledger.verifierKey,
    LEDGER_APPROVALS_URL: service.url,
    NODE: process.execPath,
    BIN,
  };
  expect(
    await launch('bash', ['-c', `hacp-ledger() { "$NODE" "$BIN" "$@"; }; ${command}`], { env }).done,
  ).toMatchObject({ code: 0 });
}

const codeOn = ({ page }) => page.locator('.pairing-code').innerText();

test('the pages are served with a strict policy, compressed, and nothing else is', async () => {
  const { headers } = await service.http('/inbox/', { token: '' });
  expect(headers.get('content-security-policy')).toMatch(
    /^default-src 'none';.*script-src 'self';.*frame-ancestors 'none'/,
  );
  expect(Object.fromEntries(headers)).toMatchObject({
    'referrer-policy': 'no-referrer',
    'content-encoding': 'gzip',
  });
  expect((await service.http('/inbox/', { headers: { 'if-none-match': headers.get('etag') } })).status).toBe(
    304,
  );
  expect((await service.http('/inbox/..%2Fconsole%2Fmain.js')).status).toBe(404);
  for (const path of ['/', '/inbox'])
    expect((await fetch(service.url + path, { redirect: 'manual' })).headers.get('location')).toBe(INBOX);
});

test('a passkey with PRF wraps the key, and a closed prompt never leads to a key without one', async () => {
  const [alice, phone] = [newPerson(), await newDevice({ authenticator: { hasPrf: true } })];
  const invite = await inviteFor(service, alice);
  await phone.page.goto(invite);
  await phone.sees('A passkey locks the key');
  expect(phone.page.url()).toBe(`${INBOX}#/invite`);
  await phone.isUsable('invite');

  await phone.page.reload();
  // A virtual authenticator has no prompt to close, so the second prompt's refusal is put in here, once.
  await phone.page.evaluate(() => {
    navigator.credentials.get = async () => {
      delete navigator.credentials.get;
      throw new DOMException('closed', 'NotAllowedError');
    };
  });
  await phone.tap('Set up this device');
  await phone.sees('The passkey prompt was closed');
  expect([await storedIn(phone), await keysOf(alice)]).toEqual([[], []]);

  await phone.tap('Set up this device');
  await phone.sees('Nothing is waiting');
  expect(await storedIn(phone)).toEqual([{ wrapped: true }]);
  expect((await phone.webAuthn('getCredentials')).credentials).toHaveLength(1);

  await phone.page.reload();
  await phone.tap('Unlock with your passkey');
  await phone.sees('Nothing is waiting');
  const decision = await approveOn(phone, alice);
  expect((await keysOf(alice)).map((each) => each.verificationMethod)).toEqual([
    decision.attestation.proof.verificationMethod,
  ]);

  await phone.webAuthn('clearCredentials');
  await phone.page.reload();
  await phone.tap('Unlock with your passkey');
  await phone.sees('If the passkey is gone');
  await phone.isUsable('locked');
});

test('a passkey without PRF leaves a key that cannot be exported, which no other invite replaces', async () => {
  const [alice, bob, phone] = [
    newPerson(),
    newPerson('bob'),
    await newDevice({ authenticator: { hasPrf: false } }),
  ];
  const first = await inviteFor(service, alice);
  await phone.setUp(first);
  await phone.sees('Nothing is waiting');
  await phone.page.goto(first);
  await phone.sees('This invite is used or has expired');

  await phone.page.goto(await inviteFor(service, alice));
  await phone.tap('Continue');
  await phone.sees('Nothing is waiting');
  expect(await storedIn(phone)).toEqual([{ wrapped: false, extractable: false }]);

  await phone.setUp(await inviteFor(service, bob));
  await phone.tap('Devices');
  await phone.page.getByRole('button', { name: `Switch to ${alice.id}` }).click();
  await phone.sees(`Switch to ${bob.id}`);
  expect((await approveOn(phone, alice)).principal.id).toBe(alice.id);
});

test('a second device is added by its code, outlives a lost phone, and the phone can be enrolled again', async () => {
  const alice = { id: "did:web:o'neil.example:$(false)" };
  const [phone, laptop] = [await newDevice(), await newDevice()];
  await phone.setUp(await inviteFor(service, alice), 'Phone');
  await phone.sees('Nothing is waiting');
  const onPhone = await approveOn(phone, alice);

  await phone.tap('Devices');
  await phone.tap('Add a device');
  await phone.tap('Show a link and QR code');
  await laptop.setUp(await phone.page.locator('.copyable code').innerText(), 'Laptop');
  const code = await codeOn(laptop);
  await laptop.isUsable('pairing');
  await laptop.page.reload();
  await phone.field('Pairing code').fill('0000-0000-0000-0000');
  await phone.tap('Add this device');
  await phone.sees('No waiting device has this code');
  await phone.isUsable('add-device');
  await phone.field('Pairing code').fill(code.toLowerCase());
  await phone.tap('Add this device');
  await phone.tap('See your devices');
  await laptop.sees('Nothing is waiting');
  const onLaptop = await approveOn(laptop, alice);

  await laptop.tap('Devices');
  await laptop.sees('This device');
  await laptop.isUsable('devices');
  await laptop.tap('I have lost a device');
  await laptop.page.getByRole('radio', { name: 'Phone' }).check();
  await laptop.tap('Revoke what it signed');
  await laptop.isUsable('lost');
  await laptop.tap('Revoke now');
  await laptop.sees('Revoked 1 approval.');
  expect(await ledger.statusOf(onPhone)).toBe('REVOKED');
  await runCommandOn(laptop);
  expect(await ledger.statusOf(onLaptop)).toBe('NOT_REVOKED');

  // The service may let a compromised key read for a moment longer.
  await eventually(async () => {
    await phone.page.reload();
    await phone.sees(/Each has its own key|marked compromised/);
    await phone.page.getByText('Loading…').waitFor({ state: 'hidden' });
    expect(await phone.text()).toContain("This browser's key is marked compromised");
  });
  await phone.page.goto(await inviteFor(service, alice));
  await phone.tap('Continue');
  await phone.tap('Set up this device');
  await phone.page.getByText('I have no other device').click();
  await runCommandOn(phone);
  await phone.sees('Nothing is waiting');
  expect((await keysOf(alice)).filter((each) => !each.compromisedSince)).toHaveLength(2);
});

test('the service serves the inbox over its own TLS', async () => {
  const secure = await startService({ ledger, tlsCert: cert, tlsKey: key });
  const phone = await newDevice();
  const headers = { authorization: `Bearer ${ADMIN}` };
  const invite = await phone.context.request.post(`${secure.url}/v1/invites`, {
    headers,
    data: { person: newPerson().id },
  });
  await phone.setUp((await invite.json()).url);
  await phone.sees('Nothing is waiting');
  expect(phone.page.url()).toMatch(/^https:/);
});

describe('a browser that cannot hold a key says so', () => {
  test('on an insecure origin', async () => {
    const { page, sees } = await newDevice();
    await page.goto(`http://${INSECURE_HOST}:${new URL(service.url).port}/inbox/`);
    await sees('This address is not secure');
  });

  test('with no Ed25519', async () => {
    const script = () =>
      (crypto.subtle.generateKey = () => Promise.reject(new DOMException('no', 'NotSupportedError')));
    const { page, sees } = await newDevice({ script });
    await page.goto(INBOX);
    await sees('This browser cannot sign');
  });

  test('when it cannot store one, before anything is enrolled', async () => {
    const script = () =>
      (IDBObjectStore.prototype.put = () => {
        throw new DOMException('cannot be cloned', 'DataCloneError');
      });
    const [alice, phone] = [newPerson(), await newDevice({ script })];
    await phone.setUp(await inviteFor(service, alice));
    await phone.sees('The invite is not used up');
    expect(await keysOf(alice)).toEqual([]);
  });
});

import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { jest } from '@jest/globals';
import { deviceKeyId, keyWithCode, pairingCodeOf, signCall } from '#approvals';
import { LedgerClient, LedgerError } from '#client';
import { checkInvite } from '#inbox';
import { vouchFor } from '#rules';
import { openStore } from '../../apps/approvals/src/store/database.js';
import { sampleProposal, startService } from '../support/approvals.js';
import {
  act,
  AUDIENCE,
  decide,
  fromNow,
  HOUR,
  mandate,
  party,
  receipt,
  revoke,
  story,
  usd,
} from '../support/cast.js';
import { spentBudget } from '../support/spent-budget.js';

const ACME = 'did:web:acme.example';
let service, replica, ledger, registrar;
let people = 0;

beforeAll(async () => {
  service = await startService();
  replica = await service.another();
  ledger = service.ledger;
  registrar = await ledger.token(['registrar'], [ACME]);
});
afterEach(() => jest.restoreAllMocks());

const newPerson = () => `${ACME}:users:p${++people}`;
const secretOf = ({ url }) => url.split('/invite/')[1];
const post = (json, token) => service.http('/v1/invites', { json, token });
const invite = async (person, more) => secretOf((await post({ person, ...more })).json);
const refused = (promise, code) => expect(promise).rejects.toMatchObject({ code });

/** A browser with a new key. */
function deviceOf(person, { label = 'Phone', at = service, id = undefined } = {}) {
  const made = party('', {}, person);
  const verificationMethod = id ?? deviceKeyId(person, made.key.publicKeyJwk);
  const key = { ...made.key, verificationMethod };
  const signer = { ...made, verificationMethod, key };
  const inbox = at.inboxOf(signer);
  const enrol = async (invite) => (await inbox.enrol({ invite, key, label })).state;
  return { ...signer, inbox, enrol, code: pairingCodeOf(key) };
}

async function enrolled(person = newPerson(), more = {}) {
  const phone = deviceOf(person);
  expect(await phone.enrol(await invite(person, more))).toBe('ENROLLED');
  return phone;
}

async function addedBy(phone, label = 'Laptop') {
  const device = deviceOf(phone.id, { label });
  expect(await device.enrol(secretOf(await phone.inbox.inviteDevice()))).toBe('WAITING');
  await phone.inbox.admit(keyWithCode((await phone.inbox.devices()).waiting, device.code).key);
  return device;
}

/** A call that `InboxClient` would not make. */
async function signed(signer, target, json) {
  const authorization = await signCall(service.url, { method: 'POST', target, json }, signer);
  return (await service.http(target, { json, headers: { authorization } })).json;
}

/** Makes every invite older. The clock itself stays, since the ledger runs in this process too. */
async function later(ms) {
  const db = await openStore(service.options);
  const aged = (row) => ({ created_at: row('created_at', '-', ms), expires_at: row('expires_at', '-', ms) });
  await db.updateTable('invites').set(aged).execute();
  await db.destroy();
}

describe('invites', () => {
  test('the command prints a link that enrols one device, as a personal key, and is not stored', async () => {
    const person = newPerson();
    const { stdout, code } = await ledger.cli(
      ['approvals', 'invite', person, '--organization', ACME, '--token', registrar],
      {
        env: { LEDGER_APPROVALS_URL: service.url },
      },
    );
    expect([code, stdout]).toEqual([
      0,
      expect.stringMatching(/^http:\/\/localhost:\d+\/inbox\/#\/invite\/[\w-]{43}\n$/),
    ]);
    const secret = secretOf({ url: stdout.trim() });
    expect(await checkInvite(service.url, secret)).toEqual({ person, organization: ACME });

    const phone = deviceOf(person);
    expect([await phone.enrol(secret), await phone.enrol(secret)]).toEqual(['ENROLLED', 'ENROLLED']);
    expect(await phone.inbox.devices()).toEqual({
      keys: [{ key: expect.objectContaining({ ...phone.key, personal: true }), label: 'Phone' }],
      waiting: [],
    });
    await refused(deviceOf(person).enrol(secret), 'INVITE_INVALID');
    await refused(checkInvite(service.url, secret), 'INVITE_INVALID');
    const { data } = service.options;
    for (const file of readdirSync(data)) expect(readFileSync(join(data, file)).includes(secret)).toBe(false);
  });

  test.each([
    ['a registrar of others', ['registrar'], ['did:web:other.example'], `${ACME}:users:x`],
    ['a registrar whose party only starts the same', ['registrar'], [ACME], `${ACME}.evil:users:x`],
    ['a writer', ['writer', 'reader'], [ACME], `${ACME}:users:x`],
    ['an agent', ['agent'], [ACME], `${ACME}:users:x`],
    ['an agent that is a registrar too', ['agent', 'registrar'], [ACME], `${ACME}:users:x`],
    ["an admin, beyond the service's own reach", ['admin'], undefined, 'mailto:x@acme.example'],
  ])('%s can neither invite nor list devices', async (_, roles, parties, person) => {
    const token = await ledger.token(roles, parties);
    const answers = [
      await post({ person }, token),
      await service.http(`/v1/devices?person=${person}`, { token }),
    ];
    expect(answers.map(({ status }) => status)).toEqual([403, 403]);
  });

  test.each([
    [{ email: 'a@acme.example\r\nBcc: b@evil.example' }, 'BAD_BODY'],
    [{ email: 'a@acme.example, b@evil.example' }, 'BAD_BODY'],
    [{ person: `${ACME}:${'x'.repeat(5000)}` }, 'TOO_LARGE'],
    [{ person: `${ACME}:${'x'.repeat(2000)}` }, 'BAD_BODY'],
  ])('bad input %# is refused', async (more, code) => {
    expect((await post({ person: newPerson(), ...more })).json.code).toBe(code);
  });

  test('a registrar sets details within its reach until the person has a key, and then only an admin changes them', async () => {
    const person = newPerson();
    const statusOf = async (more, token = registrar) => (await post({ person, ...more }, token)).status;
    const organization = async () => (await checkInvite(service.url, await invite(person))).organization;
    expect(await statusOf({ organization: 'did:web:other.example' })).toBe(403);
    await invite(person, { organization: 'did:web:other.example' });
    expect(await statusOf({ organization: null })).toBe(403);
    await invite(person, { organization: `${ACME}:typo` });
    expect(await statusOf({ organization: ACME })).toBe(201);

    await enrolled(person);
    expect(await statusOf({ organization: `${ACME}:sales` })).toBe(403);
    expect(await statusOf({ organization: ACME, email: 'a@acme.example' })).toBe(201);
    expect(await statusOf({ email: 'b@acme.example' })).toBe(403);
    expect(await organization()).toBe(ACME);
    await invite(person, { organization: null });
    expect(await organization()).toBeUndefined();
  });

  test('a new invite replaces the last, and each expires', async () => {
    const person = newPerson();
    const [first, second] = [await invite(person), await invite(person)];
    await refused(deviceOf(person).enrol(first), 'INVITE_INVALID');
    const own = secretOf(await (await enrolled()).inbox.inviteDevice());
    await later(HOUR / 5);
    await refused(checkInvite(service.url, own), 'INVITE_INVALID');
    expect(await checkInvite(service.url, second)).toEqual({ person });
    await later(73 * HOUR);
    await refused(checkInvite(service.url, second), 'INVITE_INVALID');
    await refused(deviceOf(person).enrol(second), 'INVITE_INVALID');
  });

  test('of devices that race for one invite on two replicas, one gets it', async () => {
    const person = newPerson();
    const secret = await invite(person);
    const devices = [service, replica, service, replica].map((at) => deviceOf(person, { at }));
    const outcomes = await Promise.all(devices.map((each) => each.enrol(secret).catch(({ code }) => code)));
    expect(outcomes.sort()).toEqual(['ENROLLED', 'INVITE_INVALID', 'INVITE_INVALID', 'INVITE_INVALID']);
    expect((await ledger.client.keys({ controller: person })).items).toHaveLength(1);
  });

  test.each([false, true])(
    'an outage half-way loses nothing (the ledger stored the key: %s)',
    async (isStored) => {
      const person = newPerson();
      const [secret, phone] = [await invite(person), deviceOf(person)];
      const register = LedgerClient.prototype.registerPersonalKey;
      jest.spyOn(LedgerClient.prototype, 'registerPersonalKey').mockImplementationOnce(async function (key) {
        if (isStored) await register.call(this, key);
        throw new LedgerError(0, 'LEDGER_UNREACHABLE', 'the connection was lost');
      });
      const request = { invite: secret, key: phone.key, label: 'Phone' };
      expect(await signed(phone, '/v1/enrolments', request)).toMatchObject({ status: 503 });
      await refused(deviceOf(person).enrol(secret), 'INVITE_INVALID');
      expect(await replica.inboxOf(phone).enrol(request)).toEqual({ state: 'ENROLLED' });
    },
  );

  test('a new invite also ends a first enrolment that was left half-way', async () => {
    const person = newPerson();
    const [secret, thief] = [await invite(person), deviceOf(person)];
    const outage = new LedgerError(0, 'LEDGER_UNREACHABLE', 'the connection was lost');
    jest.spyOn(LedgerClient.prototype, 'registerPersonalKey').mockRejectedValueOnce(outage);
    await signed(thief, '/v1/enrolments', { invite: secret, key: thief.key, label: 'Phone' });
    await invite(person);
    await refused(thief.enrol(secret), 'INVITE_INVALID');
  });

  test('a key that does not fit is refused, and does not cost the invite', async () => {
    const person = newPerson();
    const [secret, phone] = [await invite(person), deviceOf(person)];
    await refused(deviceOf(newPerson()).enrol(secret), 'FORBIDDEN');
    await refused(deviceOf(person, { id: `${ACME}:users:other#1` }).enrol(secret), 'MALFORMED_KEY');
    await refused(
      deviceOf(person).inbox.enrol({ invite: secret, key: phone.key, label: 'x' }),
      'UNAUTHENTICATED',
    );
    const squatter = party('squatter');
    await ledger.register([{ ...squatter.key, verificationMethod: `${person}#taken` }]);
    await refused(deviceOf(person, { id: `${person}#taken` }).enrol(secret), 'KEY_CONFLICT');
    expect(await phone.enrol(secret)).toBe('ENROLLED');
  });
});

describe('further devices', () => {
  test('a second device can read nothing until the first vouches for it', async () => {
    const phone = await enrolled();
    const [laptop, secret] = [deviceOf(phone.id, { label: 'Laptop\0' }), await invite(phone.id)];
    expect(await laptop.enrol(secret)).toBe('WAITING');
    for (const call of [laptop.inbox.devices(), laptop.inbox.authority(), laptop.inbox.admit(laptop.key)].map(
      (each) => refused(each, 'UNKNOWN_KEY'),
    ))
      await call;

    const stranger = await enrolled();
    const { verificationMethod } = laptop;
    const admission = { verificationMethod, voucher: await vouchFor(laptop.key, stranger) };
    expect((await signed(stranger, '/v1/inbox/devices', admission)).code).toBe('NOT_FOUND');
    expect((await signed(phone, '/v1/inbox/devices', admission)).code).toBe('SIGNATURE_INVALID');

    await phone.inbox.admit(laptop.key);
    expect(await phone.inbox.admit(laptop.key)).toMatchObject({
      keys: [{ label: 'Phone' }, { label: 'Laptop\0' }],
      waiting: [],
    });
    expect(await laptop.enrol(secret)).toBe('ENROLLED');
    expect(await laptop.inbox.authority()).toEqual({ items: [], next: null });
  });

  test("a device that copies a waiting key's id is not admitted in its place", async () => {
    const phone = await enrolled();
    const laptop = deviceOf(phone.id);
    const copy = deviceOf(phone.id, { id: laptop.verificationMethod });
    for (const each of [laptop, copy]) await each.enrol(await invite(phone.id));
    await phone.inbox.admit(laptop.key);
    expect(await ledger.client.key(laptop.verificationMethod)).toMatchObject(laptop.key);
  });

  test("own invites are limited, and the oldest waiting device makes room, but not for a person's own", async () => {
    const phone = await enrolled();
    const own = deviceOf(phone.id, { label: 'own' });
    await own.enrol(secretOf(await phone.inbox.inviteDevice()));
    for (let i = 0; i < 4; i++) await replica.inboxOf(phone).inviteDevice();
    await refused(phone.inbox.inviteDevice(), 'RATE_LIMITED');

    const [oldest, secret] = [deviceOf(phone.id), await invite(phone.id)];
    await oldest.enrol(secret);
    for (const label of '12345') await deviceOf(phone.id, { label }).enrol(await invite(phone.id));
    expect((await phone.inbox.devices()).waiting.map(({ label }) => label)).toEqual([...'54321', 'own']);
    await refused(oldest.enrol(secret), 'INVITE_INVALID');
    await refused(phone.inbox.admit(oldest.key), 'NOT_FOUND');

    await later(25 * HOUR);
    await phone.inbox.inviteDevice();
    expect(await phone.inbox.devices()).toMatchObject({ keys: [{ label: 'Phone' }], waiting: [] });
  });

  test('a lost phone, with a laptop to spare: only what the phone signed or vouched for besides ends', async () => {
    const phone = await enrolled();
    const [laptop, thief] = [await addedBy(phone), await addedBy(phone, 'Thief')];
    const [byPhone, byLaptop] = [await decide(phone), await decide(laptop)];
    await ledger.load({ chain: [byPhone, byLaptop] });
    const lost = ['keys', 'compromise', phone.verificationMethod, '--reason', 'lost'];
    expect(await ledger.cli([...lost, '--spare', laptop.verificationMethod])).toMatchObject({ code: 0 });

    for (const each of [phone, thief]) await refused(each.inbox.inviteDevice(), 'KEY_COMPROMISED');
    const { items } = await (await addedBy(laptop, 'New phone')).inbox.authority();
    expect(items.map(({ decision, status }) => [decision.id, status])).toEqual([
      [byLaptop.id, 'NOT_REVOKED'],
      [byPhone.id, 'REVOKED'],
    ]);
  });

  test('a lost phone, with no other device: an invite is not enough, and an admin admits the new one by its code', async () => {
    const person = newPerson();
    const [lost, first] = [deviceOf(person), await invite(person)];
    await lost.enrol(first);
    await ledger.client.markKeyCompromised({ verificationMethod: lost.verificationMethod, reason: 'lost' });
    await refused(lost.enrol(first), 'KEY_COMPROMISED');
    const [phone, secret] = [deviceOf(person, { label: 'New\u001b[2J' }), await invite(person)];
    expect(await phone.enrol(secret)).toBe('WAITING');

    const run = (...args) => ledger.cli(['approvals', ...args, '--approvals', service.url]);
    const [listed, byRegistrar, mistyped] = await Promise.all([
      run('devices', person),
      run('admit', person, phone.code, '--token', registrar),
      run('admit', person, deviceOf(person).code),
    ]);
    expect(listed.stdout).toMatch(/compromised +Phone\n.* waiting since .* New\\u001b\[2J\n$/);
    expect([byRegistrar.code, mistyped.stderr]).toEqual([1, expect.stringContaining('NOT_FOUND')]);
    expect(await phone.enrol(secret)).toBe('WAITING');
    expect(await run('admit', person, ...phone.code.toLowerCase().split('-'))).toMatchObject({ code: 0 });
    expect(await phone.enrol(secret)).toBe('ENROLLED');
    expect((await phone.inbox.devices()).waiting).toEqual([]);
  });
});

describe('my agents', () => {
  const idsOf = ({ mandates }) => mandates.map(({ mandate, status }) => [mandate.id, status]);

  test("only the person's own Decisions are listed, with their valid Mandates, and revoking shows", async () => {
    const { alice, agent, sub, decision, root, child, ...cast } = await story();
    const mallory = party('mallory');
    const forged = await mandate(decision, mallory, mallory);
    const invalid = [
      forged,
      await mandate(forged, mallory, sub),
      await mandate(root, agent, sub, { constraints: { maxAmount: usd('9000.00') } }),
      await mandate(root, agent, sub, { parentMandateRef: 'mandate_missing' }),
    ];
    const lure = () =>
      decide(mallory, { principal: { id: mallory.id, type: 'HUMAN', organization: alice.id } });
    const [theirs, newer] = [await lure(), await decide(alice)];
    await ledger.register([mallory]);
    await ledger.load(cast, ...invalid, theirs, await lure(), newer);

    const inbox = service.inboxOf(alice);
    const first = await inbox.authority({ limit: 1 });
    const second = await inbox.authority({ limit: 1, cursor: first.next });
    expect([first.items[0].decision, second.items[0].decision, second.next]).toEqual([newer, decision, null]);
    expect(idsOf(second.items[0])).toEqual([
      [root.id, 'NOT_REVOKED'],
      [child.id, 'NOT_REVOKED'],
    ]);
    await refused(inbox.actions(theirs.id), 'NOT_FOUND');
    await refused(service.inboxOf(mallory).actions(decision.id), 'NOT_FOUND');

    await refused(service.inboxOf(mallory).revoke(root.id, 'spite'), 'NOT_AUTHORIZED_TO_REVOKE');
    const revocation = await revoke(root, alice);
    expect((await signed(mallory, '/v1/inbox/revocations', { revocation })).code).toBe('FORBIDDEN');
    expect((await inbox.revoke('mandate_unknown', 'typo')).standing).toBe('pending');
    expect((await inbox.revoke(child.id, 'done')).standing).toBe('effective');
    expect(idsOf((await inbox.authority()).items[1])).toEqual([
      [root.id, 'NOT_REVOKED'],
      [child.id, 'REVOKED'],
    ]);
  });

  test('a Decision with more Mandates than are listed says so', async () => {
    const { alice, agent, sub, root, ...cast } = await story();
    await ledger.load(
      cast,
      ...(await Promise.all(Array.from({ length: 99 }, () => mandate(root, agent, sub)))),
    );
    const [{ mandates, moreMandates }] = (await service.inboxOf(alice).authority()).items;
    expect([mandates.length, mandates[0].mandate, moreMandates]).toEqual([100, root, true]);
  });

  test('totals come with their usage, and actions with their review and outcome', async () => {
    const alice = await service.person();
    const { decision } = await spentBudget(ledger, alice);
    const [{ usage, mandates }] = (await alice.inbox.authority()).items;
    expect(usage).toMatchObject({
      used: { amount: usd('17500.00'), quantity: 12, uses: 3 },
      left: { amount: usd('12500.00'), quantity: 8, uses: 7 },
    });
    expect(mandates.map((held) => held.usage.used.amount.value)).toEqual(['17500.00', '4500.00', '13000.00']);

    const { items } = await alice.inbox.actions(decision.id);
    const fates = items.map(({ amount, verdict, review, outcome, finalAmount, unreserved }) =>
      [amount.value, verdict, review, outcome, finalAmount?.value, unreserved && 'unreserved']
        .filter(Boolean)
        .join(' '),
    );
    expect(fates).toEqual([
      '300.00 ALLOW unreserved',
      '12000.00 ALLOW APPROVED SUCCEEDED',
      '12000.00 REVIEW APPROVED',
      '14000.00 REVIEW REFUSED',
      '1000.00 ALLOW UNKNOWN',
      '7000.00 ALLOW FAILED',
      '5000.00 ALLOW SUCCEEDED 4500.00',
    ]);
    const bob = await service.person('bob');
    expect((await bob.inbox.authority({ decision: decision.id })).items).toEqual([]);

    jest
      .spyOn(LedgerClient.prototype, 'usage')
      .mockRejectedValue(new LedgerError(404, 'NOT_FOUND', 'no such route'));
    const [unread] = (await alice.inbox.authority()).items;
    expect([unread.decision, unread.usage, unread.mandates.length]).toEqual([decision, undefined, 3]);
  });

  test("a page reads the usage of a bounded number of Mandates, and one Decision's page of them all", async () => {
    const terms = { constraints: { maxUses: 5 } };
    const { alice, agent, sub, root, decision, ...cast } = await story(terms);
    const many = (length, make) => Promise.all(Array.from({ length }, make));
    await ledger.load(
      cast,
      ...(await many(10, () => mandate(root, agent, sub))),
      ...(await many(19, () => decide(alice))),
    );
    const read = async (query) =>
      (await service.inboxOf(alice).authority(query)).items
        .flatMap(({ mandates }) => mandates)
        .filter(({ usage }) => usage).length;
    expect([await read(), await read({ decision: decision.id })]).toEqual([10, 12]);
  });

  test("actions are those of real receivers under valid Mandates, and a stranger's Receipts are left out", async () => {
    const { alice, agent, sub, airline, decision, root, child, ...cast } = await story();
    const [mallory, shop, unlisted] = [
      party('mallory'),
      party('shop', { audiences: ['https://shop.example'] }),
      party('unlisted'),
    ];
    const forged = await mandate(decision, mallory, mallory);
    const [booked, denied, unheard, unlogged] = await Promise.all([
      act(child, sub),
      act(root, agent, {}),
      act(root, agent),
      act(root, agent),
    ]);
    const [underForged, borrowed, borrowedAndRun] = await Promise.all([
      act(forged, mallory),
      act(root, mallory),
      act(root, mallory),
    ]);
    const DENY = { verdict: 'DENY' };
    const real = await Promise.all([
      receipt(booked, airline),
      receipt(denied, airline, DENY),
      receipt(unheard, unlisted),
      receipt(unlogged, airline),
      receipt(borrowedAndRun, airline),
    ]);
    const noise = await Promise.all([
      receipt(denied, mallory),
      receipt(denied, shop),
      receipt(denied, agent),
      receipt(unlogged, mallory),
      receipt(underForged, airline),
      receipt(underForged, airline, { mandateRef: root.id }),
      receipt(borrowed, airline, DENY),
      receipt(borrowed, mallory),
    ]);
    await ledger.register([mallory, shop, unlisted]);
    await ledger.load(
      cast,
      forged,
      booked,
      denied,
      unheard,
      underForged,
      borrowed,
      borrowedAndRun,
      ...real,
      ...noise,
    );

    const inbox = service.inboxOf(alice);
    const first = await inbox.actions(decision.id, { limit: 3 });
    const items = [...first.items, ...(await inbox.actions(decision.id, { cursor: first.next })).items];
    expect(items.map((each) => [each.agent, each.receiver, each.verdict, each.unverified])).toEqual([
      [mallory.id, airline.id, 'ALLOW', undefined],
      [undefined, airline.id, 'ALLOW', undefined],
      [agent.id, unlisted.id, 'ALLOW', true],
      [agent.id, airline.id, 'DENY', undefined],
      [sub.id, airline.id, 'ALLOW', undefined],
    ]);
    expect(items.at(-1)).toMatchObject({
      mandateId: child.id,
      action: 'flight.book',
      target: `${AUDIENCE}/flights/1`,
      amount: usd('100.00'),
    });

    await ledger.client.markKeyCompromised({
      verificationMethod: airline.verificationMethod,
      reason: 'stolen',
      since: fromNow(-HOUR),
    });
    expect((await inbox.actions(decision.id)).items.map(({ unverified }) => unverified)).toEqual(
      Array(5).fill(true),
    );
  });
});

test('someone who is offboarded can answer nothing, and their invite is void', async () => {
  const [person, invited] = [newPerson(), newPerson()];
  const [phone, secret] = [await enrolled(person, { email: 'p@acme.example' }), await invite(invited)];
  const { approvals } = await service.agent();
  const { id } = await approvals.propose(sampleProposal({ id: person }));
  for (const party of [person, invited]) await ledger.client.offboard({ party, reason: 'Left.' });
  await refused(phone.inbox.item(id), 'KEY_RETIRED');
  await refused(deviceOf(invited).enrol(secret), 'FORBIDDEN');
  expect((await post({ person, email: null })).status).toBe(201);
});

import { randomUUID } from 'node:crypto';
import { LedgerClient } from '#client';
import { fsck, rebuild } from '#ledger';
import { LIMITS } from '#rules';
import { act, decide, HOUR, mandate, party, receipt, revoke, story } from '../support/cast.js';
import { start } from '../support/in-process.js';
import { linesOf, newPlace } from '../support/ledger.js';
import { device, enrolment } from '../support/personal-keys.js';

const place = await newPlace();
const [ledger, replica] = [await start(place), await start(place)];
const ACME = 'did:web:acme.example';
const token = await ledger.token(['writer', 'reader', 'status', 'registrar'], [ACME]);
const service = new LedgerClient({ url: ledger.url, verifierKey: ledger.verifierKey, token, retries: 0 });
const { agent, airline } = await story();
await ledger.register([agent, airline]);

const newId = () => `${ACME}:${randomUUID().slice(0, 8)}`;
const outcomeOf = ({ status, json }) => json.code ?? status;
const add = async (json, as = token, at = ledger) =>
  outcomeOf(await at.http('/v1/keys', { token: as, json }));
const asAdmin = async (json) => outcomeOf(await ledger.http('/v1/keys', { json }));
const post = async (record) => outcomeOf(await ledger.post(record, token));
const compromise = ({ verificationMethod }, more) =>
  ledger.client.markKeyCompromised({ verificationMethod, reason: 'stolen', ...more });
const idsOf = (...devices) => devices.map(({ verificationMethod }) => verificationMethod);

/** A new person's devices. Each after the first names the one that vouches for it. */
async function person(vouchers = {}, id = newId()) {
  const devices = {};
  for (const [name, by] of [['first'], ...Object.entries(vouchers)]) {
    devices[name] = device(id, name);
    await service.registerPersonalKey(await enrolment(devices[name], devices[by]));
  }
  return devices;
}

const compromisedOf = async ({ id }) =>
  (await service.keys({ controller: id })).items
    .filter((key) => key.compromisedSince)
    .map((key) => key.verificationMethod.split('#')[1]);

describe('registration', () => {
  test("a registrar's key is personal whether or not it says so, and a repeat adds nothing", async () => {
    const [phone, laptop] = ['phone', 'laptop'].map(device.bind(null, newId()));
    expect(await add(phone.key)).toBe(201);
    expect(await add(await enrolment(laptop, phone, new Date(Date.now() - 1000)))).toBe(201);
    const size = await ledger.size();
    for (const again of [await enrolment(phone), await enrolment(laptop, phone), laptop.key])
      expect(await add(again)).toBe(200);
    expect(await ledger.size()).toBe(size);
    expect((await service.keys({ controller: phone.id })).items).toEqual([
      { ...phone.key, personal: true },
      { ...laptop.key, personal: true, vouchedBy: phone.verificationMethod },
    ]);
    expect(await service.key(phone.verificationMethod)).toEqual({ ...phone.key, personal: true });
    expect(await asAdmin(phone.key)).toBe('KEY_CONFLICT');
  });

  test('a registrar stays under its parties, and takes nothing that belongs to another', async () => {
    const { key } = device(newId(), 'k');
    const size = await ledger.size();
    for (const [json, code] of [
      [device(`${ACME}.evil:bob`, 'k').key, 'FORBIDDEN'],
      [device(`${ACME}/../bob`, 'k').key, 'FORBIDDEN'],
      [{ ...key, recovery: true }, 'FORBIDDEN'],
      [{ ...key, audiences: ['https://air.example'] }, 'MALFORMED_KEY'],
      [{ ...key, attestsFor: [''] }, 'MALFORMED_KEY'],
      [{ ...key, personal: false }, 'MALFORMED_KEY'],
      [{ ...key, verificationMethod: `${airline.id}#2` }, 'MALFORMED_KEY'],
      [{ ...key, verificationMethod: `${key.controller}x#1` }, 'MALFORMED_KEY'],
      [{ ...key, publicKeyJwk: airline.key.publicKeyJwk }, 'KEY_CONFLICT'],
    ])
      expect([json, await add(json)]).toEqual([json, code]);
    for (const path of ['/v1/keys', `/v1/keys?controller=${airline.id}`])
      expect(outcomeOf(await ledger.http(path, { token }))).toBe('FORBIDDEN');
    for (const path of ['/v1/keys/retire', '/v1/keys/compromise'])
      expect(outcomeOf(await ledger.http(path, { token, json: {} }))).toBe('FORBIDDEN');
    expect(await ledger.size()).toBe(size);

    // Had the registrar taken a public key before its owner, the owner's id would end with the registrar's.
    expect(await add(key)).toBe(201);
    expect(await asAdmin({ ...party('late').key, publicKeyJwk: key.publicKeyJwk })).toBe('KEY_CONFLICT');
  });

  test("a further key needs a voucher by one of the person's keys that stands, from an admin too", async () => {
    const { first, retired, stolen } = await person({ retired: 'first', stolen: 'first' });
    await ledger.client.retireKey({ verificationMethod: retired.verificationMethod, reason: 'old' });
    await compromise(stolen);
    const [next, stranger] = [device(first.id, 'next'), (await person()).first];
    for (const json of [
      await enrolment(next),
      await enrolment(next, next),
      await enrolment(next, stranger),
      await enrolment(next, { ...stranger, verificationMethod: first.verificationMethod }),
      await enrolment(next, retired, new Date(Date.now() - HOUR)),
      await enrolment(next, stolen, new Date(Date.now() - HOUR)),
      { ...(await enrolment(next, first)), publicKeyJwk: party('thief').key.publicKeyJwk },
    ])
      expect([await add(json), await asAdmin(json)]).toEqual(['KEY_NEEDS_VOUCHER', 'KEY_NEEDS_VOUCHER']);

    await compromise(first);
    expect(await add(next.key)).toBe('KEY_NEEDS_VOUCHER');
    expect(await asAdmin({ ...next.key, recovery: true })).toBe('MALFORMED_KEY');
    expect(await asAdmin({ ...next.key, personal: true, recovery: true })).toBe(201);
  });

  test("a key that an admin added counts as the person's first, and can vouch", async () => {
    const [file, phone] = ['file', 'phone'].map(device.bind(null, newId()));
    await ledger.register([file]);
    expect([await add(phone.key), await add(await enrolment(phone, file))]).toEqual([
      'KEY_NEEDS_VOUCHER',
      201,
    ]);
    expect((await compromise(file)).alsoCompromised).toEqual(idsOf(phone));
  });

  test('replicas that race give one first key, and let no key slip past a compromise', async () => {
    const id = newId();
    const rivals = [0, 1, 2, 3, 4, 5].map((n) => device(id, `k${n}`));
    const outcomes = await Promise.all(rivals.map(({ key }, n) => add(key, token, n % 2 ? ledger : replica)));
    expect(outcomes.filter((each) => each !== 'KEY_NEEDS_VOUCHER')).toEqual([201]);

    const first = rivals[outcomes.indexOf(201)];
    const late = await Promise.all([0, 1, 2, 3].map((n) => enrolment(device(id, `late${n}`), first)));
    await Promise.all([...late.map((json) => add(json, token, replica)), compromise(first)]);
    expect((await service.keys({ controller: id })).items.filter((key) => !key.compromisedSince)).toEqual([]);
  });
});

describe('a personal key is no organization', () => {
  test("it cannot attest, issue, revoke or supersede for another's Decision, whichever comes first", async () => {
    const { first: team } = await person();
    const { first: bob } = await person({}, `${team.id}:bob`);
    const terms = { principal: { id: bob.id, type: 'HUMAN', organization: team.id } };
    const decision = await decide(bob, terms);
    const root = await mandate(decision, bob, agent);
    const attempts = [
      await mandate(decision, team, agent),
      await revoke(decision, team),
      await revoke(root, team),
      await decide(team, { supersedes: [decision.id] }),
    ];
    for (const record of attempts) expect(await post(record)).toBe('CHAIN_NOT_RECORDED');
    await ledger.load({ chain: [decision, root] });
    attempts.push(
      await decide(bob, terms, team),
      await decide(team, { principal: { id: team.id, type: 'INSTITUTION' } }),
    );
    for (const record of attempts) expect(await post(record)).toBe('SIGNER_NOT_AUTHORIZED');
    expect(await service.status(root.id)).toMatchObject({ status: 'NOT_REVOKED' });

    const own = [
      await decide(bob, { supersedes: [decision.id] }),
      await revoke(root, bob),
      await revoke(decision, bob),
    ];
    for (const record of own) expect(await post(record)).toBe(201);
    expect(await service.status(root.id)).toMatchObject({ status: 'REVOKED' });
  });
});

describe('compromise', () => {
  const family = { a: 'first', b: 'a', c: 'b', other: 'first' };

  test('it reaches what the key vouched for under every id, in one batch, each with a feed item', async () => {
    const { first, a, b, c } = await person(family);
    const alias = { ...c.key, verificationMethod: `${c.id}#alias` };
    await ledger.register([alias]);
    const decision = await decide(c);
    await ledger.load({ chain: [decision] });
    const [size, { count }] = [await ledger.size(), (await ledger.http('/v1/feed')).json.freshness];

    const { alsoCompromised } = await compromise(a);
    expect(alsoCompromised).toEqual(idsOf(b, c, alias));
    expect(await compromisedOf(first)).toEqual(['a', 'b', 'c', 'alias']);
    expect(await replica.statusOf(decision)).toBe('REVOKED');
    expect((await ledger.http(`/v1/feed?from=${count}`)).json.items).toMatchObject(
      idsOf(a, b, c, alias).map((verificationMethod) => ({ cause: 'key-compromise', verificationMethod })),
    );
    expect((await ledger.http(`/v1/checkpoints?cursor=${size}`)).json.items).toMatchObject([
      { size: size + 4 },
    ]);
    expect([(await compromise(a)).alsoCompromised, await ledger.size()]).toEqual([alsoCompromised, size + 4]);
  });

  test('a spared key stays good with what it vouched for, until a request no longer names it', async () => {
    const { first, a, b, c, other } = await person(family);
    for (const stranger of [first, other, a, { verificationMethod: 'absent' }])
      await expect(compromise(a, { spare: idsOf(stranger) })).rejects.toMatchObject({ code: 'BAD_BODY' });
    expect(await compromisedOf(first)).toEqual([]);

    expect((await compromise(first, { spare: idsOf(b) })).alsoCompromised).toEqual(idsOf(a, other));
    const size = await ledger.size();
    await compromise(first, { spare: idsOf(b) });
    await expect(compromise(first, { spare: ['slip'] })).rejects.toMatchObject({ code: 'BAD_BODY' });
    expect([await compromisedOf(first), await ledger.size()]).toEqual([['first', 'a', 'other'], size]);
    expect(await service.key(b.verificationMethod)).toMatchObject({ spared: true });

    // The bundle of one action holds the keys that vouched, back to the first, and what happened to them.
    const decision = await decide(c);
    const root = await mandate(decision, c, agent);
    const envelope = await act(root, agent);
    await ledger.load({ chain: [decision, root] }, envelope, await receipt(envelope, airline));
    const text = await ledger.bundle({ decision: decision.id }, await ledger.token(['reader'], [airline.id]));
    expect(await ledger.verify(text)).toMatchObject({
      authentic: true,
      summary: { counts: { 'personal-key': 5, 'key-change': 3, 'key-sparing': 1 } },
    });
    expect(linesOf(text).filter(({ leaf, body }) => leaf?.kind.includes('key') && !body)).toEqual([]);

    await compromise(first);
    expect(await compromisedOf(first)).toEqual(['first', 'a', 'b', 'c', 'other']);
  });

  test('vouched keys are bounded, and a thief who uses them all up does not lock the person out', async () => {
    const { first, stolen } = await person({ stolen: 'first' });
    const vouch = async (name, by) => add(await enrolment(device(first.id, name), by));
    const outcomes = await Promise.all(
      Array.from({ length: LIMITS.vouchedKeysPerPerson }, (_, n) => vouch(`k${n}`, stolen)),
    );
    expect(outcomes.filter((each) => each !== 201)).toEqual(['TOO_MANY_KEYS']);
    expect((await compromise(stolen)).alsoCompromised).toHaveLength(LIMITS.vouchedKeysPerPerson - 1);
    expect(await vouch('new', first)).toBe(201);
  });
});

test('a registrar that names one of its people as the principal searches as that person', async () => {
  const [{ first: carol }, outsider] = [await person(), await story()];
  const decision = await decide(carol);
  const root = await mandate(decision, carol, agent);
  const envelope = await act(root, agent);
  await ledger.load(outsider, decision, root, envelope);
  const found = async (query, as = token) =>
    (await ledger.http(`/v1/records?${new URLSearchParams(query)}`, { token: as })).json.items.map(
      ({ id }) => id,
    );

  expect(await found({ principal: carol.id })).toEqual([decision.id, root.id, envelope.id]);
  expect(await found({ principal: carol.id, decision: decision.id, kind: 'mandate' })).toEqual([root.id]);
  expect(await found({ decision: decision.id })).toEqual([]);
  expect(await found({ principal: outsider.alice.id })).toEqual([]);
  expect(await found({ principal: carol.id, decision: outsider.decision.id })).toEqual([]);
  expect(await found({ principal: carol.id }, await ledger.token(['reader'], [ACME]))).toEqual([]);
  expect(await service.key(airline.verificationMethod)).toEqual(airline.key);
});

test('the command spares by name, says which keys were compromised, and lists how each came', async () => {
  const { first, a, b, other } = await person({ a: 'first', b: 'first', other: 'first' });
  const [stolen, spared, alsoSpared] = idsOf(first, a, b);
  const sparingOne = ['keys', 'compromise', stolen, '--reason', 'lost', '--spare', spared];
  const { stdout } = await ledger.cli([...sparingOne, '--spare', alsoSpared]);
  expect(await ledger.cli(sparingOne)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('#b" was spared before'),
  });
  expect(await compromisedOf(first)).toEqual(['first', 'other']);
  expect(stdout.split('\n').slice(1)).toEqual([`Also compromised: ${other.verificationMethod}`, '']);
  const listed = await ledger.cli(['keys', 'list', '--controller', first.id], {
    env: { LEDGER_TOKEN: token },
  });
  expect(listed.stdout).toMatch(new RegExp(`#a .* active +personal, vouched for by ${stolen}, spared\n`));
});

test('the whole log verifies, and a rebuild gives the same keys', async () => {
  const keys = await ledger.client.keys({ limit: 1000 });
  expect(await ledger.verify(await ledger.bundle())).toMatchObject({
    authentic: true,
    summary: { wholeLog: true },
  });
  expect(
    (await ledger.client.search({ kind: 'personal-key', limit: 1000 })).items.map(({ id }) => id),
  ).toEqual(idsOf(...keys.items.filter(({ personal }) => personal)));
  await Promise.all([ledger.close(), replica.close()]);
  await fsck(ledger.config);
  await rebuild(ledger.config);
  expect(await (await start(place)).client.keys({ limit: 1000 })).toEqual(keys);
});

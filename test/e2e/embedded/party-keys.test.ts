import { once } from 'node:events';
import { readFileSync, statSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { join } from 'node:path';
import { LedgerClient } from '#client';
import { backup, loadConfig, restore } from '#ledger';
import { act, AUDIENCE, decide, fromNow, HOUR, mandate, party, receipt, story } from '../../support/cast.js';
import { newPlace } from '../../support/ledger.js';
import { device } from '../../support/personal-keys.js';
import { atEnd, tempDir } from '../../support/processes.js';
import { loadTest } from '../../support/quick.js';
import { start } from '../../support/in-process.js';
import { keyFileOf } from '../../support/key-file.js';
import { holderOf, rotation } from '../../support/successor-keys.js';

const ledger = await start(await newPlace());
const { client: admin, url, verifierKey } = ledger;
const clientFor = async (...grant) =>
  new LedgerClient({ url, verifierKey, retries: 0, token: await ledger.token(...grant) });
const [writer, revoker] = [await clientFor(['writer']), await clientFor(['revoker'])];
const origin = verifierKey.split('+')[0];
const rotate = (current, next, overlapSeconds = 3600) =>
  writer.rotatePartyKey(current, holderOf(next), { overlapSeconds });
const keyOf = ({ verificationMethod }) => admin.key(verificationMethod);
const compromise = (by, { verificationMethod }, ...spare) =>
  by.markKeyCompromised({
    verificationMethod,
    reason: 'stolen',
    spare: spare.map((each) => each.verificationMethod),
  });
const codeOf = (promise) => promise.then(() => 'accepted').catch(({ code }) => code);

async function registered(more, id) {
  const made = party('party', more, id);
  await ledger.register([made]);
  return made;
}

describe('rotation', () => {
  test("a successor has exactly the old key's powers, and a repeat changes nothing", async () => {
    const powers = { audiences: [AUDIENCE], attestsFor: ['did:web:x:'], activatedAt: fromNow(-HOUR) };
    const old = await registered(powers);
    const next = device(old.id, '2');
    const first = await rotate(old, next);
    expect(Date.parse(first.retiredAt) - Date.parse(first.leaf.recordedAt)).toBe(HOUR);
    expect(await keyOf(next)).toEqual({ ...next.key, ...powers, vouchedBy: old.verificationMethod });
    const size = await ledger.size();
    expect(await rotate(old, next, 0)).toMatchObject({ index: first.index, retiredAt: first.retiredAt });
    expect(await ledger.size()).toBe(size);
  });

  test("a personal key's successor is personal", async () => {
    const [phone, next, laptop] = ['phone', '2', 'laptop'].map((name) => device('did:web:pat.example', name));
    await admin.registerPersonalKey(phone.key);
    await admin.registerPersonalKey({ ...laptop.key, recovery: true });
    for (const taken of [phone, laptop]) expect(await codeOf(rotate(phone, taken))).toBe('KEY_CONFLICT');
    expect((await rotate(phone, next)).leaf.kind).toBe('personal-key');
    expect(await keyOf(next)).toMatchObject({ personal: true, vouchedBy: phone.verificationMethod });
    expect(await codeOf(rotate(phone, device(phone.id, '3')))).toBe('KEY_RETIRED');
  });

  test('chains outlive the keys that signed them, and the audit and the findings stay clean', async () => {
    const cast = await story();
    const before = await act(cast.child, cast.sub);
    await ledger.load(cast, before, await receipt(before, cast.airline));
    const [, , sub, airline] = await Promise.all(
      cast.parties.map(async (each) => {
        const next = device(each.id, '2');
        await rotate(each, next, 0);
        return next;
      }),
    );
    const after = await act(cast.child, sub);
    await ledger.load({}, after, await receipt(after, airline));
    expect(await ledger.statusOf(cast.child)).toBe('NOT_REVOKED');
    expect((await ledger.post(await act(cast.child, cast.sub))).json.code).toBe('KEY_RETIRED');
    expect(await ledger.verify(await ledger.bundle({ decision: cast.decision.id }))).toMatchObject({
      authentic: true,
      findings: [],
      summary: { allows: 2, replayed: 2 },
    });
    expect((await admin.findings({ decision: cast.decision.id, state: 'open' })).items).toEqual([]);
  });

  test("a bundle holds the keys before an organization's successor, whoever reads it", async () => {
    const acme = await registered();
    const [next, alice] = [device(acme.id, '2'), { id: `${acme.id}:alice` }];
    await rotate(acme, next);
    const decision = await decide(
      alice,
      { principal: { ...alice, type: 'HUMAN', organization: acme.id } },
      next,
    );
    await ledger.load({}, decision);
    for (const token of [undefined, await ledger.token(['reader'], [alice.id])])
      expect((await ledger.verify(await ledger.bundle({ id: decision.id }, token))).error).toBeUndefined();
  });

  test('of two rotations of one key at once, one wins', async () => {
    const old = await registered();
    const codes = await Promise.all(['a', 'b'].map((name) => codeOf(rotate(old, device(old.id, name)))));
    expect(codes.sort()).toEqual(['KEY_RETIRED', 'accepted']);
  });

  test('a bad request is refused with its reason, and logs nothing', async () => {
    const [old, other, retiring, stolen] = await Promise.all([1, 2, 3, 4].map(() => registered()));
    const alias = { ...old, verificationMethod: `${old.id}#alias` };
    await admin.registerKey({ ...old.key, verificationMethod: alias.verificationMethod });
    await admin.retireKey({
      verificationMethod: retiring.verificationMethod,
      reason: 'x',
      at: fromNow(HOUR),
    });
    await compromise(admin, stolen);
    const next = device(old.id, '2');
    const signed = (current, successor = device(current.id, '2'), terms) =>
      rotation(current, successor, { origin, ...terms });
    const good = await signed(old, next);
    const named = (verificationMethod) => ({ ...next, key: { ...next.key, verificationMethod } });
    const size = await ledger.size();
    for (const [json, code] of [
      [await signed(retiring), 'KEY_RETIRED'],
      [await signed(stolen), 'KEY_COMPROMISED'],
      [await signed(party('nobody')), 'UNKNOWN_KEY'],
      [await signed(old, next, { origin: 'another' }), 'BAD_BODY'],
      [await signed(old, next, { overlapSeconds: 31 * 86_400 }), 'BAD_BODY'],
      [{ ...good, overlapSeconds: 1 }, 'SIGNATURE_INVALID'],
      [
        { ...good, voucher: { ...good.voucher, verificationMethod: alias.verificationMethod } },
        'KEY_NEEDS_VOUCHER',
      ],
      [await signed(other, next), 'KEY_NEEDS_VOUCHER'],
      [await signed(old, { ...next, sign: old.sign }), 'SIGNATURE_INVALID'],
      [await signed(old, { ...old, key: { ...old.key, verificationMethod: `${old.id}#2` } }), 'KEY_CONFLICT'],
      [await signed(old, named(`${other.id}#2`)), 'MALFORMED_KEY'],
      [await signed(old, named(`${old.id}#${'x'.repeat(256)}`)), 'TOO_LARGE'],
      [
        {
          ...good,
          successor: { ...good.successor, publicKeyJwk: next.privateKey.export({ format: 'jwk' }) },
        },
        'PRIVATE_KEY_REFUSED',
      ],
    ])
      expect((await ledger.http('/v1/keys/rotate', { json })).json.code).toBe(code);
    expect(await ledger.size()).toBe(size);

    await ledger.http('/v1/keys/rotate', {
      json: { ...good, successor: { ...good.successor, audiences: ['x'] } },
    });
    expect(await keyOf(next)).not.toHaveProperty('audiences');
    expect(
      await codeOf(admin.registerKey({ ...next.key, verificationMethod: 'x', controller: other.id })),
    ).toBe('KEY_CONFLICT');
  });

  test('a compromise reaches every successor unless it is spared, and never a predecessor', async () => {
    const first = await registered();
    const [second, third, fourth] = ['2', '3', '4'].map((name) => device(first.id, name));
    for (const [current, next] of [
      [first, second],
      [second, third],
      [third, fourth],
    ])
      await rotate(current, next);
    expect((await compromise(admin, second, fourth)).alsoCompromised).toEqual([third.verificationMethod]);
    const keys = await Promise.all([first, second, third, fourth].map(keyOf));
    expect(keys.map((key) => 'compromisedSince' in key)).toEqual([false, true, true, false]);
    expect(await codeOf(rotate(second, third))).toBe('KEY_COMPROMISED');
    expect((await ledger.verify(await ledger.bundle())).error).toBeUndefined();
  });

  loadTest('200 rotations in a row are the most, and one compromise ends them all', async () => {
    const keys = [await registered()];
    const step = (next = device(keys[0].id, `r${keys.length}`)) =>
      rotate(keys.at(-1), next).then(() => keys.push(next));
    while (keys.length <= 200) await step();
    expect(await codeOf(step())).toBe('TOO_MANY_KEYS');
    expect((await compromise(revoker, keys[0])).alsoCompromised).toHaveLength(200);
  });

  test('the command keeps the new key when its answer is lost, and finishes when it is run again', async () => {
    const old = await registered();
    const out = join(tempDir(), 'next');
    const token = await ledger.token(['agent'], [old.id]);
    const args = [
      'keys',
      'rotate',
      '--key-file',
      keyFileOf(old),
      '--out',
      out,
      '--overlap',
      '2h',
      '--token',
      token,
    ];
    const losing = await relayLosingAnswers();
    expect(await ledger.cli([...args, '--url', losing])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('run the same command again'),
    });
    const { privateKeyJwk, ...next } = JSON.parse(readFileSync(`${out}.key.json`, 'utf8'));
    expect(statSync(`${out}.key.json`).mode & 0o777).toBe(0o600);
    expect(await keyOf(next)).toMatchObject(next);
    expect(await ledger.cli(args)).toMatchObject({
      code: 0,
      stdout: expect.stringContaining(next.verificationMethod),
    });
    expect(JSON.parse(readFileSync(`${out}.pub.json`, 'utf8'))).toEqual(next);
    expect((await admin.keys({ controller: old.id })).items).toHaveLength(2);
  });

  /** Passes requests on to the ledger, and hangs up in place of answering a POST. */
  async function relayLosingAnswers() {
    const server = createServer((incoming, response) => {
      const { method, headers } = incoming;
      incoming.pipe(
        request(url + incoming.url, { method, headers }, (answer) =>
          method === 'POST'
            ? response.destroy()
            : answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
        ),
      );
    }).listen(0, '127.0.0.1');
    atEnd(() => server.close().closeAllConnections());
    await once(server, 'listening');
    return `http://127.0.0.1:${server.address().port}`;
  }
});

describe('a revoker', () => {
  test('ends keys and parties, and opens no other route that changes anything', async () => {
    const cast = await story();
    await ledger.load(cast);
    await compromise(revoker, cast.agent);
    expect([await ledger.statusOf(cast.root), await ledger.statusOf(cast.child)]).toEqual([
      'NOT_REVOKED',
      'REVOKED',
    ]);
    await revoker.revokeParty({ party: cast.agent.id, reason: 'stolen' });
    expect(await ledger.statusOf(cast.root)).toBe('REVOKED');

    const token = await ledger.token(['revoker']);
    const open = [];
    for (const [path, methods] of Object.entries((await ledger.http('/openapi.json')).json.paths))
      for (const method of Object.keys(methods).filter((each) => each !== 'get')) {
        const { status } = await ledger.http(path.replace(/\{\w+\}/g, 'x'), {
          token,
          method: method.toUpperCase(),
        });
        if (status !== 403) open.push(path);
      }
    expect(open.sort()).toEqual(['/v1/keys/compromise', '/v1/parties/revoke', '/v1/receivers/{id}']);
  });

  test('spares only what an admin has spared', async () => {
    const old = await registered();
    const next = device(old.id, '2');
    await rotate(old, next);
    expect(await codeOf(compromise(revoker, old, next))).toBe('FORBIDDEN');
    expect(await keyOf(old)).not.toHaveProperty('compromisedSince');
    await compromise(admin, old, next);
    expect((await compromise(revoker, old, next)).alsoCompromised).toEqual([]);
  });

  test('with parties reaches only the ids under them', async () => {
    const team = 'did:web:team.example';
    const ids = [`${team}:a`, `${team}:b`, `${team}.evil`];
    const [inside, shared, outside] = await Promise.all(ids.map((id) => registered({}, id)));
    await admin.registerKey({ ...shared.key, verificationMethod: 'alias', controller: outside.id });
    const limited = await clientFor(['revoker'], [team]);
    const size = await ledger.size();
    for (const attempt of [
      () => compromise(limited, outside),
      () => compromise(limited, shared),
      () => compromise(limited, party('unknown')),
      () => limited.revokeParty({ party: outside.id, reason: 'x' }),
      () => limited.key(outside.verificationMethod),
      () => limited.key('unknown'),
      () => limited.keys(),
      () => limited.keys({ controller: outside.id }),
      () => limited.receivers.forget('mir_0'),
    ])
      expect(await codeOf(attempt())).toBe('FORBIDDEN');
    expect(await ledger.size()).toBe(size);
    expect(await limited.key(inside.verificationMethod)).toMatchObject({ controller: inside.id });
    await compromise(limited, inside);
    await limited.revokeParty({ party: inside.id, reason: 'x' });
    expect((await limited.keys({ controller: inside.id })).items).toMatchObject([
      { compromisedSince: expect.any(String) },
    ]);
  });
});

describe('offboarding', () => {
  const offboard = ({ id }, more) => admin.offboard({ party: id, reason: 'Left.', ...more });
  const findingsOf = async ({ decision }) =>
    (await ledger.verify(await ledger.bundle({ decision: decision.id }))).findings.map(({ code }) => code);

  async function leaver() {
    const cast = await story();
    const envelope = await act(cast.child, cast.sub);
    await ledger.load(cast, envelope, await receipt(envelope, cast.airline));
    return cast;
  }

  test('ends chains, keys and own tokens, and leaves the honest past and shared tokens alone', async () => {
    const cast = await leaver();
    const { alice, agent } = cast;
    const next = device(alice.id, '2');
    await rotate(alice, next);
    const tokens = await Promise.all(
      [[alice.id], [alice.id, agent.id], undefined].map((parties) => ledger.token(['reader'], parties)),
    );
    const answers = () =>
      Promise.all(tokens.map(async (token) => (await ledger.http('/v1/me', { token })).status));
    const size = await ledger.size();
    const plan = await offboard(alice, { dryRun: true });
    expect([await ledger.size(), await answers()]).toEqual([size, [200, 200, 200]]);
    expect(plan).toMatchObject({
      revokesParty: true,
      keys: [alice.verificationMethod, next.verificationMethod],
      tokens: [{ parties: [alice.id] }],
      sharedTokens: [{ parties: [alice.id, agent.id] }],
    });

    expect(await offboard(alice)).toEqual(plan);
    expect([await ledger.statusOf(cast.child), await answers()]).toEqual(['REVOKED', [401, 200, 200]]);
    expect(await findingsOf(cast)).toEqual([]);
    expect((await ledger.http('/v1/sign-in/blocks')).json.items).toContainEqual(
      expect.objectContaining({ identity: alice.id }),
    );
    expect(await offboard(alice, { reason: 'Again.' })).toMatchObject({
      revokesParty: false,
      keys: [],
      tokens: [],
    });
    expect(await ledger.size()).toBe(size + 3);

    const backdated = await mandate(cast.decision, next, agent, {}, new Date(Date.now() - HOUR));
    await ledger.load({}, backdated);
    expect(await ledger.statusOf(backdated)).toBe('REVOKED');
    expect((await ledger.post(await decide(next))).json.code).toBe('KEY_RETIRED');
    expect(await codeOf(rotate(next, device(alice.id, '3')))).toBe('FORBIDDEN');
  });

  test('does the rest after an interruption, and can go on to compromise the keys', async () => {
    const cast = await leaver();
    await admin.revokeParty({ party: cast.alice.id, reason: 'Left.' });
    const keys = [cast.alice.verificationMethod];
    expect(await offboard(cast.alice)).toMatchObject({ revokesParty: false, keys });
    expect(await offboard(cast.alice, { compromise: true })).toMatchObject({ keys });
    expect(await findingsOf(cast)).toEqual(['KEY_COMPROMISED_LATER']);
  });

  test('someone who never enrolled cannot use their invite', async () => {
    const phone = device('did:web:invited.example', 'phone');
    await offboard(phone);
    const registrar = await clientFor(['registrar'], [phone.id]);
    expect(await codeOf(registrar.registerPersonalKey(phone.key))).toBe('FORBIDDEN');
  });

  loadTest('holds after a restore as a successor log', async () => {
    const [left, folder] = [party('left'), join(tempDir(), 'backup')];
    const [from, to] = [await newPlace(), await newPlace()];
    const old = await start(from);
    await old.client.offboard({ party: left.id, reason: 'Left.' });
    await backup(loadConfig(from), folder);
    await restore(loadConfig(to), folder, { newOrigin: 'example.com/2' });
    expect(await codeOf((await start(to)).client.registerKey(left.key))).toBe('FORBIDDEN');
  });

  test('says what a retirement does not end', async () => {
    const acme = await registered();
    const alice = { id: `${acme.id}:alice` };
    await ledger.load(
      {},
      await decide(alice, { principal: { ...alice, type: 'HUMAN', organization: acme.id } }, acme),
    );
    await admin.registerKey({ ...acme.key, verificationMethod: 'branch#1', controller: 'branch' });
    const { stdout } = await ledger.cli(['offboard', acme.id, '--dry-run']);
    expect(stdout).toMatch(
      /^Would revoke .*\nWould retire .*\nLeft alone: .* branch#1\nLeft alone: other people's Decisions/,
    );
  });
});

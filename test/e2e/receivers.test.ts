import { randomUUID } from 'node:crypto';
import { RevocationMirror } from '#client';
import { digestOf } from '#hacp';
import { Stores } from '#storage';
import { loadConfig } from '../../apps/ledger/src/config/config.js';
import { story } from '../support/cast.js';
import { newPlace } from '../support/ledger.js';
import { atEnd, eventually } from '../support/processes.js';
import { loadTest, slowTest } from '../support/quick.js';
import { start } from '../support/in-process.js';
import { keyFileOf } from '../support/key-file.js';

const place = await newPlace();
const ledger = await start(place);
const replica = await start(place);
const { client, verifierKey } = ledger;
const stores = await Stores.open(loadConfig(place));
atEnd(() => stores.close());

const feedToken = (name) => client.createToken({ name, roles: ['feed'] });
const waitFor = (timeoutMs) => client.receivers.waitForAll({ timeoutMs });
const states = async () => (await client.receivers.list()).items.map(({ state }) => state).sort();
const report = ({ token }, json) => replica.http('/v1/feed/positions', { token, json });
const age = (set) => stores.state.updateTable('mirrors').set(set).execute();

let count = 0;
/** Adds an item to the feed, and gives the position of a mirror that holds it. */
async function cutOff() {
  const { index, record, leaf } = await client.revokeParty({ party: randomUUID(), reason: 'test' });
  const { party, effectiveAt } = record;
  const times = { effectiveAt, createdAt: effectiveAt, recordedAt: leaf.recordedAt };
  const item = {
    v: 1,
    seq: count++,
    standing: 'effective',
    cause: 'party-revocation',
    party,
    index,
    ...times,
  };
  return { count, lastItem: digestOf(item) };
}

let mirrors = [];
async function mirrorOn({ url }, { token }, more) {
  const mirror = new RevocationMirror({ url, token, verifierKey, ...more }).start();
  mirrors.push(mirror);
  return mirror.ready();
}

afterEach(async () => {
  await Promise.all(mirrors.map((mirror) => mirror.stop()));
  mirrors = [];
  for (const { id } of await client.tokens()) await client.deleteToken(id);
  await stores.state.deleteFrom('mirrors').execute();
});

test('it is never said of nobody, or while a feed token reports nothing', async () => {
  await cutOff();
  expect(await waitFor(60_000)).toEqual({ all: false, count: 1, have: [], lack: [] });
  const [shop, idle] = [await feedToken('shop'), await feedToken('idle')];
  await mirrorOn(ledger, shop);
  await eventually(async () =>
    expect(await waitFor(0)).toMatchObject({
      all: false,
      have: [{ token: { name: 'shop' } }],
      lack: [{ token: { name: 'idle' }, state: 'unreported' }],
    }),
  );
  await client.deleteToken(idle.id);
  expect((await waitFor(0)).all).toBe(true);
});

test('mirrors that share a token are each waited for, on any replica and from any source, until they stop', async () => {
  const shop = await feedToken('shop');
  const first = await mirrorOn(ledger, shop, { name: 'a\0' });
  const second = await mirrorOn(replica, shop, { name: 'b' });
  const silentSource = (_, { signal }) => new Promise((resolve) => signal.addEventListener('abort', resolve));
  const third = await mirrorOn(replica, shop, { name: 'c', source: silentSource });
  await cutOff();
  await eventually(async () => expect(await states()).toEqual(['behind', 'current', 'current']));
  expect(await waitFor(0)).toMatchObject({
    all: false,
    have: [{ name: 'a\0' }, { name: 'b' }],
    lack: [{ name: 'c' }],
  });
  const { text } = await ledger.http('/metrics');
  expect(text).toContain('hacp_ledger_receivers{state="behind"} 1\n');
  expect(text).toContain(`hacp_ledger_receiver_lag_items{token="${shop.id}",name="shop"} 1\n`);
  expect(Number(/receiver_lag_seconds\{.*\} (.*)/.exec(text)[1])).toBeGreaterThan(0);

  const waiting = waitFor(60_000);
  const { items, freshness } = (await ledger.http('/v1/feed')).json;
  for (const message of [...items, freshness]) await third.accept(message);
  // That read of the feed was a follower's too.
  await eventually(async () =>
    expect(await states()).toEqual(['current', 'current', 'current', 'unreported']),
  );
  await stores.state.deleteFrom('mirrors').where('token', '=', 'admin').execute();
  expect((await waiting).have).toHaveLength(3);
  await Promise.all([first.stop(), second.stop()]);
  expect((await client.receivers.list()).items).toMatchObject([{ name: 'c' }]);
  await third.stop();
  expect(await states()).toEqual(['unreported']);
});

test('a follower that does not report is not hidden by a mirror with the same token', async () => {
  const shop = await feedToken('shop');
  await mirrorOn(ledger, shop);
  await replica.http('/v1/feed', { token: shop.token });
  await eventually(async () => expect(await states()).toEqual(['current', 'unreported']));
  expect((await waitFor(0)).all).toBe(false);
});

loadTest('a follower that does not report cannot be forgotten while its stream is open', async () => {
  const { token } = await feedToken('shop');
  const stream = await fetch(`${ledger.url}/v1/feed/stream`, {
    headers: { authorization: `Bearer ${token}` },
  });
  const follower = async () => (await client.receivers.list()).items[0];
  await eventually(async () => expect(await follower()).toHaveProperty('id'));
  await age({ heard_at: 0 });
  await eventually(async () => expect(Date.parse((await follower()).heardAt)).toBeGreaterThan(0), 40_000);
  await expect(client.receivers.forget((await follower()).id)).rejects.toMatchObject({ code: 'FORBIDDEN' });
  await stream.body.cancel();
});

test('a report speaks only for its own mirror, and only of what the feed holds', async () => {
  const [shop, other, mirror] = [await feedToken('shop'), await feedToken('other'), randomUUID()];
  const [earlier, latest] = [await cutOff(), await cutOff()];
  expect((await report(shop, { mirror, ...earlier })).status).toBe(204);
  const own = async () =>
    (await client.receivers.list()).items.find(
      (each) => each.token.id === shop.id && each.count === earlier.count,
    );
  const { id } = await own();
  for (const claim of [
    { ...latest, count: count + 1 },
    { ...earlier, count },
    { count },
    { ...latest, count: 0 },
  ])
    expect((await report(shop, { mirror, ...claim })).json.code).toBe('BAD_BODY');
  await report(other, { mirror, ...latest, stopped: true });
  await report(shop, { mirror: id, ...latest });
  expect(await own()).toMatchObject({ id, state: 'behind' });
});

test('a report that a sign-off has overtaken does not bring its mirror back', async () => {
  const [shop, position] = [await feedToken('shop'), { mirror: randomUUID(), count: 0 }];
  await report(shop, { ...position, stopped: true });
  await report(shop, position);
  expect((await client.receivers.list()).items).toEqual([
    { token: { id: shop.id, name: 'shop' }, state: 'unreported' },
  ]);
});

test('a mirror that dies is waited for, even without its token, until it is forgotten or an hour has passed', async () => {
  const shop = await feedToken('shop');
  await Promise.all([1, 2].map(() => report(shop, { mirror: randomUUID(), count: 0 })));
  await client.deleteToken(shop.id);
  const [{ id }] = (await waitFor(0)).lack;
  await expect(client.receivers.forget(id)).rejects.toMatchObject({ code: 'FORBIDDEN' });
  await age({ heard_at: Date.now() - 60_000 });
  expect(await states()).toEqual(['silent', 'silent']);
  await client.receivers.forget(id);
  expect(await states()).toEqual(['silent']);
  await age({ expires_at: Date.now() });
  expect(await states()).toEqual([]);
  await report(await feedToken('new'), { mirror: randomUUID(), count: 0 });
  expect(await stores.state.selectFrom('mirrors').select('id').execute()).toHaveLength(1);
});

loadTest('a token stores at most 1,000 mirrors, and those beyond still count', async () => {
  const [shop, position] = [await feedToken('shop'), await cutOff()];
  const codes = [];
  for (let round = 0; round < 11; round++)
    for (const { status } of await Promise.all(
      Array.from({ length: 100 }, () => report(shop, { mirror: randomUUID(), ...position })),
    ))
      codes.push(status);
  expect(codes).toEqual([...Array(1000).fill(204), ...Array(100).fill(429)]);
  const { all, have, lack } = await waitFor(0);
  expect([all, have.length, lack.length]).toEqual([false, 1000, 1]);
});

slowTest('revoke --wait exits 3 and names who lacks it, or says that it could not ask', async () => {
  const idle = await feedToken('idle');
  const args = ['revoke', '--party', 'someone', '--reason', 'test', '--timeout', '0'];
  const { code, stdout } = await ledger.cli([...args, '--token', await ledger.token(['revoker'])]);
  expect([code, stdout]).toEqual([
    3,
    expect.stringMatching(new RegExp(`^Revoked .*\nNOT confirmed: 1 of 1 .*\n.*\nidle \\(${idle.id}\\)`)),
  ]);

  const cast = await story();
  await ledger.load(cast);
  const signed = [
    'revoke',
    cast.root.id,
    '--key-file',
    keyFileOf(cast.alice),
    '--reason',
    'test',
    '--wait',
    '--json',
  ];
  const unasked = await ledger.cli([...signed, '--token', await ledger.token(['writer'])]);
  expect([unasked.code, JSON.parse(unasked.stdout)]).toMatchObject([
    3,
    { standing: 'effective', delivery: { all: false, error: { code: 'FORBIDDEN' } } },
  ]);
});

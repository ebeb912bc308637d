import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { openDatabase } from '#sql';
import { nonceDigestOf } from '../../../libs/receiver/src/actions/stored-action.js';
import { MIGRATIONS } from '../../../libs/receiver/src/tables/schema.js';
import { tempFile } from '../../support/processes.js';
import { newStorePlace, openStore } from '../../support/receiver.js';

const SCOPE = 'https://air.example|did:web:sub.example:frozen';
const FAR = Date.parse('2200-01-01T00:00:00Z');
const MINUTE = 60_000;

const action = (digest, state = 'running', dueAt = FAR, holder = 'first') => ({
  ...{ digest, state, dueAt, holder },
  ...{ verifier: 'air', audience: 'https://air.example' },
});
const nonce = (name, expiresAt = FAR) => ({ digest: nonceDigestOf(SCOPE, name), expiresAt });

/** A store as release 0.1 left it. On Postgres, the rows of its file are copied into that release's tables. */
async function releasedStore() {
  const file = tempFile(gunzipSync(readFileSync('test/frozen-receiver/0.1/receiver.db.gz')), 'receiver.db');
  if (globalThis.BACKEND !== 'postgres') return file;
  const url = await newStorePlace();
  const [from, to] = await Promise.all(
    [file, url].map((place) =>
      openDatabase(place, 'receiver', { '001-receiver': MIGRATIONS['001-receiver'] }),
    ),
  );
  for (const table of ['hacp_nonces', 'hacp_outbox'])
    await to
      .insertInto(table)
      .values(await from.selectFrom(table).selectAll().execute())
      .execute();
  await Promise.all([from.destroy(), to.destroy()]);
  return url;
}

test('a store of release 0.1 keeps its outbox, and its nonces stay spent', async () => {
  const store = await openStore(await releasedStore());
  expect(await store.due(FAR, 9)).toMatchObject([
    { digest: 'waiting', json: '{"id":"waiting"}', attempts: 0 },
    { digest: 'refused', attempts: 1, refusal: 'UNKNOWN_KEY: not registered' },
  ]);
  expect([
    (await store.actions.find('a', nonce('spent').digest)).isNonceSpent,
    await store.actions.commit({ to: action('a'), nonce: nonce('spent') }),
    await store.actions.commit({ to: action('a'), nonce: nonce('free') }),
    await store.consume(SCOPE, 'free', new Date(FAR)),
  ]).toEqual([true, false, true, false]);
});

test('of changes that race over two connections one is made, and the others leave nothing behind', async () => {
  const place = await newStorePlace();
  const stores = [await openStore(place), await openStore(place)];
  const names = ['0', '1', '2', '3', '4', '5'];
  const race = async (changeOf) => {
    const commit = (name, i) =>
      stores[i % 2].actions.commit({
        ...changeOf(name),
        items: [{ digest: crypto.randomUUID(), json: '{}' }],
      });
    return (await Promise.all(names.map(commit))).filter(Boolean).length;
  };
  expect([
    await race((name) => ({ to: action(name), nonce: nonce('one nonce') })),
    await race((name) => ({ to: action('one action'), nonce: nonce(name) })),
    await race((name) => ({ from: action('one action'), to: action('one action', 'running', FAR, name) })),
  ]).toEqual([1, 1, 1]);
  const found = await Promise.all(names.map((name) => stores[0].actions.find(name, nonce(name).digest)));
  expect([
    found.filter(({ isNonceSpent }) => isNonceSpent).length,
    (await stores[0].due(FAR, 99)).length,
  ]).toEqual([1, 3]);
});

test('a purge takes every row that has had its time, and none that waits for an outcome', async () => {
  const { actions } = await openStore(await newStorePlace());
  const now = Date.now();
  const states = ['review', 'reserving', 'running', 'unknown', 'done'];
  const changes = [
    ...states.map((state) => ({
      to: action(`past ${state}`, state, now - 1),
      nonce: nonce(`past ${state}`, now - 6 * MINUTE),
    })),
    ...states.map((state) => ({ to: action(state, state, now + MINUTE), nonce: nonce(state, now - MINUTE) })),
  ];
  const many = Array.from({ length: 1200 }, (_, i) => ({ to: action(`${i}`, 'done', now - 1) }));
  await Promise.all([...changes, ...many].map((change) => actions.commit(change)));
  expect([await actions.purge(now), await actions.purge(now)]).toEqual([true, false]);

  const found = await Promise.all(changes.map(({ to, nonce }) => actions.find(to.digest, nonce.digest)));
  expect(found.flatMap(({ stored }) => stored?.digest ?? [])).toEqual([
    'past reserving',
    'past running',
    'past unknown',
    ...states,
  ]);
  expect(found.map(({ isNonceSpent }) => isNonceSpent)).toEqual([
    ...Array(5).fill(false),
    ...Array(5).fill(true),
  ]);
  expect(await actions.due('air', 'done', now, 9)).toEqual([]);
});

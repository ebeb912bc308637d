import { setTimeout as sleep } from 'node:timers/promises';
import { StorageError } from '#storage';
import { Clock } from '../../apps/ledger/src/core/sign/clock.js';
import { act, fromNow, HOUR, mandate, revoke, story } from '../support/cast.js';
import { start } from '../support/in-process.js';
import { newPlace } from '../support/ledger.js';
import { expectWholeLog } from '../support/load.js';
import { slowTest } from '../support/quick.js';

const place = await newPlace();
const ledger = await start(place);
const cast = await story();
await ledger.load(cast);

/** Replaces the event store's next append. */
function nextAppend(instead) {
  const { events } = ledger.stores;
  events.append = (...args) => {
    delete events.append;
    return instead(() => events.append(...args));
  };
}

test.each([
  ['stored, but reported as failed', async (append) => Promise.reject(new Error(await append()))],
  ['not stored', () => Promise.reject(new Error('lost'))],
  ['stored late', (append) => Promise.reject(new Error(void sleep(5).then(append)))],
])('an append that is %s is settled, and acknowledged once', async (_, fault) => {
  const size = await ledger.size();
  nextAppend(fault);
  const { status, json } = await ledger.post(await act(cast.child, cast.sub));
  expect([status, json.index, await ledger.size()]).toEqual([201, size, size + 1]);
  await expectWholeLog(ledger, [json]);
});

/** Makes one later step of a write throw, before or after it has done its work. */
const LATER_STEPS = {
  projection({ readModels }, fault) {
    // SQLite projects in a transaction, and Postgres in one statement.
    const [execute, transaction] = [readModels.executeQuery, readModels.transaction].map((method) =>
      method.bind(readModels),
    );
    const restore = () => [delete readModels.transaction, delete readModels.executeQuery];
    if (globalThis.BACKEND !== 'postgres')
      readModels.transaction = () =>
        restore() && { execute: (work) => fault(() => transaction().execute(work)) };
    readModels.executeQuery = (query) =>
      query.sql.startsWith('with moved') ? restore() && fault(() => execute(query)) : execute(query);
  },
  checkpoint({ state }, fault) {
    const execute = state.executeQuery.bind(state);
    state.executeQuery = (query) => {
      if (!query.sql.startsWith('insert into checkpoints')) return execute(query);
      delete state.executeQuery;
      return fault(() => execute(query));
    };
  },
};

// With these roles nothing judges the log in the background. The judge could take a fault that is meant for the write.
const quietPlace = await newPlace();
const quiet = await start({ ...quietPlace, LEDGER_ROLES: 'ingest,status' });
await quiet.load(cast);

describe.each(Object.keys(LATER_STEPS))('a revocation whose %s', (step) => {
  test.each([
    ['stored, but reported as failed', (work) => work()],
    ['not stored', () => Promise.resolve()],
  ])('is %s is not acknowledged, binds all the same, and is logged once', async (_, attempt) => {
    const leaf = await mandate(cast.root, cast.agent, cast.sub);
    const earlier = await quiet.client.record(leaf);
    const revocation = await revoke(leaf, cast.agent);
    LATER_STEPS[step](quiet.stores, (work) =>
      attempt(work).then(() => Promise.reject(new StorageError('state', 'lost'))),
    );
    expect(await quiet.post(revocation)).toMatchObject({ status: 503, json: { code: 'STORE_UNAVAILABLE' } });
    expect(await quiet.statusOf(leaf)).toBe('REVOKED');
    const again = await quiet.post(revocation);
    expect(again).toMatchObject({ status: 200, json: { index: earlier.index + 1 } });

    const auditing = await start(quietPlace);
    await expectWholeLog(auditing, [earlier, again.json]).finally(auditing.close);
  });
});

test("a failed append whose place another replica took is not mistaken for that replica's", async () => {
  const other = await start(place);
  const acknowledged = [];
  nextAppend(async () => {
    acknowledged.push(await other.client.record(await act(cast.child, cast.sub)));
    throw new Error('lost');
  });
  acknowledged.push(await ledger.client.record(await act(cast.child, cast.sub)));
  expect(acknowledged[1].index).toBe(acknowledged[0].index + 1);
  await expectWholeLog(ledger, acknowledged);
});

describe('a status replica, when the state has lost the checkpoint of the last write', () => {
  async function askAfter(write) {
    const [own, replica] = [await story(), await start({ ...place, LEDGER_ROLES: 'status' })];
    await ledger.load(own);
    expect(await replica.statusOf(own.child)).toBe('NOT_REVOKED');
    const { index } = await ledger.client.record(await write(own));
    await ledger.stores.state.deleteFrom('checkpoints').where('size', '>', index).execute();
    return { index, ask: () => replica.client.status(own.child.id) };
  }

  test('reports that write at once if it is a revocation', async () => {
    const { index, ask } = await askAfter(({ root, alice }) => revoke(root, alice));
    expect(await ask()).toMatchObject({ status: 'REVOKED', size: index + 1 });
  });

  test('takes in any other write once it is too old to be still under way', async () => {
    const { index, ask } = await askAfter(({ child, sub }) => act(child, sub));
    await sleep(1100);
    expect(await ask()).toMatchObject({ status: 'NOT_REVOKED', size: index + 1 });
  });
});

test('records that arrive together share an append', async () => {
  const records = await Promise.all(Array.from({ length: 40 }, () => act(cast.child, cast.sub)));
  nextAppend((append) => sleep(300).then(append));
  const answers = await Promise.all(records.map((record) => ledger.client.record(record)));
  expect(new Set(answers.map(({ checkpoint }) => checkpoint)).size).toBeLessThan(records.length / 2);
});

const clockOffBy = (offset) =>
  new Clock({
    wall: () => Date.now() + offset.ms,
    steady: () => performance.now(),
    sinceBoot: () => performance.now(),
  });

test('a scheduled revocation that one replica has reported stays in force on one whose clock is behind', async () => {
  const behind = await start(place, { clock: clockOffBy({ ms: -HOUR }) });
  await ledger.client.record(
    await revoke(cast.child, cast.alice, { createdAt: fromNow(-2 * HOUR), effectiveAt: fromNow(-HOUR / 2) }),
  );
  expect(await behind.statusOf(cast.child)).toBe('NOT_REVOKED');
  expect(await ledger.statusOf(cast.child)).toBe('REVOKED');
  expect(await behind.statusOf(cast.child)).toBe('REVOKED');
});

test.each([
  ['a bundle', ({ decision }) => ledger.bundle({ decision: decision.id }), 0.4],
  ['an impact list', ({ decision }) => ledger.client.impact({ id: decision.id }), 0.3],
  ['a question about history', ({ root }) => ledger.client.status(root.id, { at: fromNow(0) }), 0.2],
])('so does one that %s has shown', async (_, show, hoursAgo) => {
  const [own, behind] = [await story(), await start(place, { clock: clockOffBy({ ms: -HOUR }) })];
  await ledger.load(
    own,
    await revoke(own.root, own.alice, {
      createdAt: fromNow(-2 * HOUR),
      effectiveAt: fromNow(-hoursAgo * HOUR),
    }),
  );
  expect(await behind.statusOf(own.root)).toBe('NOT_REVOKED');
  await show(own);
  expect(await behind.statusOf(own.root)).toBe('REVOKED');
});

test('a question about the future brings no revocation forward', async () => {
  const own = await story();
  await ledger.load(own, await revoke(own.root, own.alice, { effectiveAt: fromNow(HOUR) }));
  expect([
    await ledger.statusOf(own.root, { at: fromNow(2 * HOUR) }),
    await ledger.statusOf(own.root),
  ]).toEqual(['REVOKED', 'NOT_REVOKED']);
});

test('while the clock has jumped, revocations are taken and no statement is signed', async () => {
  const offset = { ms: 0 };
  const jumpy = await start(place, { clock: clockOffBy(offset) });
  offset.ms = 24 * HOUR;
  const { leaf } = await jumpy.client.record(await revoke(cast.root, cast.alice));
  expect(leaf.recordedAt < fromNow(HOUR)).toBe(true);
  for (const path of [`/v1/status/${cast.root.id}`, '/v1/bundles', '/readyz']) {
    expect(await jumpy.http(path)).toMatchObject({ status: 503, json: { code: 'CLOCK_JUMPED' } });
  }
  offset.ms = 0;
  expect(await jumpy.statusOf(cast.root)).toBe('REVOKED');
});

test('with writes refused for overload, status is answered and a revocation goes first', async () => {
  const own = await story();
  await ledger.load(own);
  const flood = await Promise.all(
    Array.from({ length: 150 }, () => act(own.child, own.sub, { text: 'x'.repeat(250_000) })),
  );
  const revocation = await revoke(own.child, own.agent);
  let release;
  const held = new Promise((resolve) => (release = resolve));
  nextAppend((append) => held.then(append));

  const writes = flood.map((record) => ledger.post(record));
  const refused = await Promise.race(writes);
  expect([refused.status, refused.json.code, refused.headers.get('retry-after')]).toEqual([
    429,
    'OVERLOADED',
    '1',
  ]);
  const revoking = ledger.post(revocation);
  expect(await ledger.statusOf(own.child)).toBe('NOT_REVOKED');
  await sleep(1000);
  release();

  const { status, json } = await revoking;
  const later = (await Promise.all(writes)).filter((write) => write.json.index > json.index);
  expect([status, await ledger.statusOf(own.child)]).toEqual([201, 'REVOKED']);
  expect(later.length).toBeGreaterThan(75);
});

slowTest('a revocation gets into the log through a replica that loses every race to a busy one', async () => {
  const [far, own] = [await start(place), await story()];
  await ledger.load(own);
  const { events } = far.stores;
  const append = events.append.bind(events);
  // The busy replica gets in first, unless it is holding back.
  events.append = async (size, batch) => {
    for (let i = 0; i < 20 && (await events.head()).size === size; i++) await sleep(25);
    return append(size, batch);
  };
  let isOver = false;
  const busy = (async () => {
    while (!isOver) await ledger.client.record(await act(cast.child, cast.sub));
  })();
  const answer = await far.post(await revoke(own.decision, own.alice)).finally(() => (isOver = true));
  await busy;
  expect([answer.status, await ledger.statusOf(own.child)]).toEqual([201, 'REVOKED']);
});

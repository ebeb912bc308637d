import { request } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { Stores } from '#storage';
import { act, decide, fromNow, HOUR, mandate, party, receipt, revoke, story, usd } from '../support/cast.js';
import { accept, ask } from '../support/coop.js';
import { outcome, reservation, review } from '../support/extensions.js';
import { start } from '../support/in-process.js';
import { ADMIN, linesOf, newPlace } from '../support/ledger.js';
import { eventually } from '../support/processes.js';
import { IS_QUICK } from '../support/quick.js';

// Work is counted at the stores, and never timed.

const work = { rows: 0, events: 0, heads: 0 };

function counting({ events, readModels, state }, work) {
  const [read, head] = [events.read.bind(events), events.head.bind(events)];
  events.read = (indexes) => ((work.events += indexes.length), read(indexes));
  events.head = () => (work.heads++, head());
  const transformResult = async ({ result }) => ((work.rows += result.rows.length), result);
  return new Stores(
    events,
    readModels.withPlugin({ transformQuery: ({ node }) => node, transformResult }),
    state,
  );
}

const HOT_ACTIONS = IS_QUICK ? 400 : 3000;

const place = await newPlace();
let ledger = await start(place, { wrap: (stores) => counting(stores, work) });
const cast = await story();
await ledger.load(cast);

const many = (count, make) => Promise.all(Array.from({ length: count }, (_, i) => make(i)));

const caughtUp = () => eventually(() => ledger.client.findings({ limit: 1 }));

/** What some work costs, once search and the findings have caught up with what came before. */
async function costOf(doWork) {
  await ledger.http('/v1/records?limit=1');
  await caughtUp();
  Object.assign(work, { rows: 0, events: 0, heads: 0 });
  await doWork();
  return { ...work };
}

test('a hidden record costs a receiver the same however many Mandates name it', async () => {
  const stranger = party('stranger');
  const hidden = await mandate(cast.decision, cast.alice, cast.agent, {
    audience: ['https://other.example'],
  });
  const valid = await many(200, () => mandate(cast.root, cast.agent, cast.sub));
  const invalid = await many(200, () =>
    mandate(hidden, stranger, stranger, { audience: cast.root.audience }),
  );
  await ledger.load({ parties: [stranger] }, hidden, ...valid, ...invalid);
  const token = await ledger.token(['reader'], [cast.airline.id]);

  const { rows, events } = await costOf(async () => {
    expect((await ledger.http(`/v1/records/${hidden.id}`, { token })).status).toBe(404);
    expect((await ledger.http(`/v1/records/${cast.decision.id}`, { token })).status).toBe(200);
  });
  expect(events).toBeLessThan(10);
  expect(rows).toBeLessThan(50);
});

test("a party's short page reads few rows, and a search by time or kind skips what does not match", async () => {
  const from = new Date(Date.now() + 1).toISOString();
  await ledger.load({}, ...(await many(1200, () => decide(cast.alice))));
  const token = await ledger.token(['reader'], [cast.alice.id]);
  const page = await costOf(async () => {
    const { json } = await ledger.http(`/v1/records?limit=10&from=${from}`, { token });
    expect(json.items.map(({ leaf }) => leaf.kind)).toEqual(Array(10).fill('decision'));
  });
  expect(page.rows).toBeLessThan(200);
  const nothing = await costOf(async () => {
    for (const query of [
      'kind=revocation',
      'to=2000-01-01T00:00:00Z',
      'clock=claimed&from=2999-01-01T00:00:00Z',
    ])
      expect((await ledger.http(`/v1/records?${query}`)).json.items).toEqual([]);
  });
  expect(nothing.rows).toBeLessThan(10);
});

test('judging a record reads only the actions that it bears on, and a page of findings only its own', async () => {
  const [busy, stranger] = [await story(), party('stranger')];
  const replay = async () => {
    const envelope = await act(busy.child, busy.sub, { amount: usd('1') }, { nonce: 'always the same' });
    return [envelope, await receipt(envelope, busy.airline)];
  };
  await ledger.load({ ...busy, parties: [...busy.parties, stranger] }, ...(await many(150, replay)).flat());
  const steps = {
    'one more replay': await replay(),
    "a stranger's revocation": [
      await revoke(busy.decision, stranger, { effectiveAt: '2020-01-01T00:00:00Z' }),
    ],
    "a stranger's Mandate": [await mandate(busy.root, stranger, stranger)],
    'a revocation that no ALLOW follows': [await revoke(busy.decision, busy.alice)],
  };
  for (const [name, records] of Object.entries(steps)) {
    const { events } = await costOf(() =>
      ledger.client.recordLines(records.map((record) => JSON.stringify(record))).then(caughtUp),
    );
    expect([name, events < 12]).toEqual([name, true]);
  }
  const repeats = await many(20, () => revoke(busy.decision, busy.alice));
  expect((await costOf(() => ledger.load({}, ...repeats).then(caughtUp))).rows).toBeLessThan(300);
  const { rows } = await costOf(async () => {
    expect((await ledger.client.findings({ principal: cast.alice.id })).items).toEqual([]);
    expect((await ledger.client.findings({ severity: 'notice', state: 'open' })).items).toEqual([]);
  });
  expect(rows).toBeLessThan(20);
});

test('judging a record under a hot total costs the same however much that total has counted', async () => {
  const hot = await story({ constraints: { maxTotalAmount: usd('1000000') } });
  await ledger.load(hot);
  const order = () => act(hot.child, hot.sub, { amount: usd('1') });
  const careless = async () => {
    const envelope = await order();
    return [envelope, await receipt(envelope, hot.airline)];
  };
  async function costsAfter(count) {
    for (let sent = 0; sent < count; sent += 100) {
      await many(50, async () => {
        const envelope = await order();
        await ledger.client.reserve(envelope, await reservation(envelope, hot.airline));
      });
      await ledger.load({}, ...(await many(50, careless)).flat());
    }
    // What the ledger holds in memory must not hide a cost.
    await ledger.close();
    ledger = await start(place, { wrap: (stores) => counting(stores, work) });
    const envelope = await order();
    const steps = [
      async () => ledger.client.reserve(envelope, await reservation(envelope, hot.airline)),
      async () => ledger.load({}, await receipt(envelope, hot.airline)),
      async () => ledger.load({}, await outcome(envelope, hot.airline, 'FAILED')),
      async () => ledger.load({}, ...(await careless())),
    ];
    const costs = [];
    for (const step of steps) costs.push(await costOf(() => step().then(caughtUp)));
    return costs;
  }
  const [early, late] = [await costsAfter(100), await costsAfter(HOT_ACTIONS)];
  // The margin is for background polls, which read a few rows as time passes.
  for (const [step, { events, rows }] of late.entries()) {
    expect(events).toBeLessThanOrEqual(early[step].events + 4);
    expect(rows).toBeLessThan(early[step].rows + 100);
  }
});

test('the entries of one long interaction are read a fixed number of times', async () => {
  const entries = [ask('r'), ...Array.from({ length: 639 }, (_, i) => accept('r', i))];
  const body = entries.map((entry) => JSON.stringify(entry)).join('\n');
  await ledger.http('/v1/coop/long/entries', { body, type: 'application/x-ndjson' });
  const { rows, events } = await costOf(async () => {
    const found = linesOf((await ledger.http('/v1/coop/export?session=long')).text);
    expect(found.map((each) => each.entries.length)).toEqual([entries.length]);
  });
  expect(events).toBeLessThan(3 * entries.length);
  expect(rows).toBeLessThan(5 * entries.length);
});

test('an export stops when its caller hangs up', async () => {
  const envelope = await act(cast.child, cast.sub);
  await ledger.load({}, envelope, await receipt(envelope, cast.airline));
  const whole = await costOf(() => ledger.bundle());

  // The first read of an event comes while the bundle's contents are being chosen, long before its first line.
  const call = request(`${ledger.url}/v1/bundles`, { headers: { authorization: `Bearer ${ADMIN}` } }).on(
    'error',
    () => undefined,
  );
  const abandoned = await costOf(async () => {
    const { events } = ledger.stores;
    const read = events.read;
    events.read = async (indexes) => {
      events.read = read;
      call.destroy();
      await sleep(100);
      return read(indexes);
    };
    call.end();
    await eventually(() => expect(call.destroyed).toBe(true));
    for (let before = -1; before !== work.events; await sleep(300)) before = work.events;
  });
  expect(abandoned.events).toBeLessThan(whole.events / 10);
});

test("the routes that need no token do not read the event store's head, which on EventStoreDB is a write", async () => {
  const paths = [
    '/log/checkpoint',
    '/v1/consistency?from=1',
    '/v1/consistency?from=1&to=999999',
    '/log/tile/0/999',
  ];
  const { heads } = await costOf(async () => {
    for (let i = 0; i < 10; i++) for (const path of paths) await ledger.http(path, { token: '' });
  });
  // The feed's heartbeat may read it meanwhile.
  expect(heads).toBeLessThan(4);
});

test('a reservation reads no more after many others, nor for what strangers and its own parties have logged', async () => {
  const own = await story({ constraints: { maxUses: 1000 } });
  const stranger = party('stranger');
  await ledger.load({ ...own, parties: [...own.parties, stranger] });
  // No judge runs on this replica, so all that is counted is the reservation's own work.
  const work = { rows: 0, events: 0, heads: 0 };
  const writer = await start(
    { ...place, LEDGER_ROLES: 'ingest' },
    { wrap: (stores) => counting(stores, work) },
  );
  const reserve = async (envelope) =>
    writer.client.reserve(envelope, await reservation(envelope, own.airline));
  await reserve(await act(own.child, own.sub));

  const envelope = await act(own.child, own.sub);
  const asked = await receipt(envelope, own.airline);
  await writer.load(
    {},
    ...(await many(60, () => outcome(envelope, stranger, 'FAILED'))),
    ...(await many(16, (i) => review({ ...asked, id: `other-${i}` }, stranger, 'REFUSED'))),
    ...(await many(60, () => revoke(own.root, own.alice, { effectiveAt: fromNow(HOUR) }))),
  );
  await many(60, async () => reserve(await act(own.child, own.sub)));
  await costOf(() => undefined);
  // A first write lets the replica drop what it holds of entries that are now indexed.
  await reserve(await act(own.child, own.sub));
  Object.assign(work, { rows: 0, events: 0 });
  await reserve(envelope);
  expect(work.events).toBeLessThan(3);
  expect(work.rows).toBeLessThan(60);
});

import { range } from '#storage';
import { act, revoke, story } from '../../support/cast.js';
import { esdbServer } from '../../support/esdb-server.js';
import { open, someEvents } from '../../support/event-store-contract.js';
import { serve } from '../../support/ledger.js';
import { expectWholeLog } from '../../support/load.js';
import { cli, eventually, tempDir } from '../../support/processes.js';
import { loadTest } from '../../support/quick.js';

const STREAM = 'hacp-ledger';
/** The ACL that keeps the stream's metadata from the ledger's user. */
const $acl = { $r: 'ledger', $w: 'ledger', $d: '$admins', $mw: '$admins', $mr: '$admins' };

async function ledgerOn(node) {
  const ledger = await serve({ LEDGER_DATA_DIR: tempDir(), LEDGER_EVENT_STORE_URL: node.url });
  const cast = await story();
  await ledger.load(cast);
  return { ledger, cast };
}

test('with throwOnAppendFailure=false, the loser of a race is still told of its conflict', async () => {
  const node = await esdbServer();
  const store = await open({ eventStoreUrl: `${node.url}&throwOnAppendFailure=false` });
  expect([await store.append(0, someEvents(1)), await store.append(0, someEvents(1))]).toEqual([
    'appended',
    'conflict',
  ]);
});

test.each(['kurrentdb', 'kurrentdb+discover', 'esdb+discover'])(
  'a ledger starts on a %s:// URL',
  async (scheme) => {
    const node = await esdbServer();
    const { ledger, cast } = await ledgerOn({ url: node.url.replace('esdb', scheme) });
    expect(await ledger.statusOf(cast.child)).toBe('NOT_REVOKED');
    await ledger.stop();
  },
);

loadTest('when the leader stays frozen, the one that is elected is found', async () => {
  const streams = new Map();
  const nodes = [await esdbServer(streams), await esdbServer(streams), await esdbServer(streams)];
  const elect = ({ port }) => {
    for (const node of nodes)
      Object.assign(node, { cluster: nodes, leader: node.port === port ? undefined : port });
  };
  elect(nodes[0]);
  const store = await open({
    eventStoreUrl: `esdb://${nodes.map(({ port }) => `127.0.0.1:${port}`)}?tls=false`,
  });
  await store.append(0, someEvents(2));

  for (const node of nodes) node.frozen = true;
  await expect(store.head()).rejects.toMatchObject({ dependency: 'event store' });
  // For a while the followers' gossip still names the frozen leader.
  nodes[1].frozen = nodes[2].frozen = false;
  await expect(store.head()).rejects.toMatchObject({ dependency: 'event store' });
  elect(nodes[1]);
  expect((await store.head()).size).toBe(2);
});

test('a read may take any time, as long as events keep coming', async () => {
  const node = await esdbServer();
  const store = await open({ eventStoreUrl: node.url });
  const events = someEvents(10);
  await store.append(0, events);
  node.msPerEvent = 500;
  expect(await store.read(range(0, 10))).toEqual(events);
});

test.each([[false], [true]])(
  'an append that times out and is settled later (lost: %s) is logged once',
  async (isLost) => {
    const node = await esdbServer();
    const { ledger, cast } = await ledgerOn(node);
    node.faults.push('commit-late');
    const written = ledger.client.record(await revoke(cast.root, cast.alice));
    await eventually(() => expect(node.streams.get(STREAM).uncommitted).toBeDefined());
    expect(await (await open({ eventStoreUrl: node.url })).append(await ledger.size(), someEvents(1))).toBe(
      'conflict',
    );
    node.settle(STREAM, { isLost });
    await expectWholeLog(ledger, [await written]);
    expect(await ledger.statusOf(cast.child)).toBe('REVOKED');
    await ledger.stop();
  },
);

describe('a stream that hides its history', () => {
  test.each([
    ['$maxCount', { $maxCount: 1_000_000 }],
    ['$maxAge', { $maxAge: 86_400 }],
    ['$tb', { $tb: 1 }],
    ['$tb', { $tb: 2 ** 63 }],
    ['$maxCount, $maxAge, $tb', { $acl, $maxCount: 2 }],
  ])('is refused, naming %s', async (setting, metadata) => {
    const node = await esdbServer();
    await (await open({ eventStoreUrl: node.url })).append(0, someEvents(3));
    node.streams.get(STREAM).metadata = metadata;
    await expect((await open({ eventStoreUrl: node.url })).head()).rejects.toThrow(setting);
  });

  test('stops a running ledger and fsck, until the setting is cleared', async () => {
    const node = await esdbServer();
    const { ledger, cast } = await ledgerOn(node);
    node.streams.get(STREAM).metadata = { $maxCount: 1000 };
    await eventually(async () =>
      expect((await ledger.http('/readyz')).json).toMatchObject({
        status: 503,
        detail: expect.stringContaining('$maxCount'),
      }),
    );
    expect((await ledger.post(await revoke(cast.root, cast.alice))).status).toBe(503);
    expect(await cli(['fsck'], { env: ledger.env })).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('$maxCount'),
    });

    node.streams.get(STREAM).metadata = { $acl };
    await ledger.stop();
    const restarted = await serve(ledger.env);
    expect(await restarted.statusOf(cast.child)).toBe('NOT_REVOKED');
    await restarted.stop();
  });

  test('or has a tombstone, is refused', async () => {
    const node = await esdbServer(new Map([[STREAM, { events: [], first: 0, isTombstoned: true }]]));
    await expect((await open({ eventStoreUrl: node.url })).head()).rejects.toThrow('is deleted');
  });
});

test('an ACL that denies writes is named, and the ledger is not ready while it does', async () => {
  const node = await esdbServer();
  const { ledger, cast } = await ledgerOn(node);
  node.streams.get(STREAM).metadata = { $acl: { ...$acl, $w: '$admins' } };
  const denied = { status: 503, detail: expect.stringContaining('ACL') };
  expect((await ledger.http('/readyz')).json).toMatchObject({
    ...denied,
    dependencies: { eventStore: 'down' },
  });
  expect((await ledger.post(await revoke(cast.root, cast.alice))).json).toMatchObject(denied);
  node.streams.get(STREAM).metadata = { $acl };
  expect((await ledger.http('/readyz')).json.status).toBe('ok');
  await ledger.stop();
});

test.each([
  ['maxAppendSize', '--max-append-size of 100000'],
  ['maxEventSize', '--max-append-event-size of 100000'],
])('under a lower %s, only the record that cannot fit is refused', async (limit, setting) => {
  const node = await esdbServer();
  const { ledger, cast } = await ledgerOn(node);
  node[limit] = 100_000;
  const sizes = [30_000, 30_000, 200_000, 30_000, 30_000, 30_000];
  const records = await Promise.all(
    sizes.map((size) => act(cast.child, cast.sub, { pad: 'x'.repeat(size) })),
  );
  const results = await ledger.client.recordLines(records.map((record) => JSON.stringify(record)));
  expect(results.map(({ result }) => result)).toEqual(
    sizes.map((size) => (size > 100_000 ? 'rejected' : 'recorded')),
  );
  expect(results[2]).toEqual(expect.not.objectContaining({ retry: true }));
  expect(results[2]).toMatchObject({ code: 'TOO_LARGE', detail: expect.stringContaining(setting) });
  expect((await ledger.http('/readyz')).json).toMatchObject({
    status: 'degraded',
    warning: expect.stringContaining(setting),
  });
  node[limit] = 1024 * 1024;
  await ledger.client.record(records[2]);
  expect((await ledger.http('/readyz')).json.status).toBe('ok');
  await ledger.stop();
});

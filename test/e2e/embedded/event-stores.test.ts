import { AppendRefused } from '#storage';
import { act, revoke, story } from '../../support/cast.js';
import { esdbServer, newStream } from '../../support/esdb-server.js';
import { eventStoreContract, open, someEvents } from '../../support/event-store-contract.js';
import { serve } from '../../support/ledger.js';
import { expectWholeLog } from '../../support/load.js';
import { eventually, tempDir } from '../../support/processes.js';

// SQLite waits for a lock without yielding, so its rival connections are separate processes: see durability.test.ts.
describe('SQLite', () => eventStoreContract(() => ({ dataDir: tempDir() }), { oneConnectionAThread: true }));
describe('EventStoreDB', () => eventStoreContract(newStream));

describe('the EventStoreDB adapter, when the server misbehaves', () => {
  let node, store;
  beforeEach(async () => {
    node = await esdbServer();
    store = await open({ eventStoreUrl: node.url });
    await store.append(0, someEvents(3));
  });
  afterEach(() => expect(node.batchAppends).toBe(0));

  test.each(['lose-ack', 'lose-append', 'silence'])(
    'after %s, the same append again settles it',
    async (fault) => {
      const events = someEvents(2);
      node.faults.push(fault);
      await expect(store.append(3, events)).rejects.toMatchObject({ dependency: 'event store' });
      expect(await store.append(3, events)).toBe('appended');
      expect(await store.head()).toEqual({ size: 5, last: events[1] });
    },
  );

  test('an oversize append is refused outright', async () => {
    await expect(store.append(3, someEvents(2, 600_000))).rejects.toBeInstanceOf(AppendRefused);
  });

  test('a node that is no longer the leader is left for the one that is', async () => {
    const leader = await esdbServer(
      new Map([['hacp-ledger', { first: 0, events: [...node.streams.get('hacp-ledger').events] }]]),
    );
    await (await open({ eventStoreUrl: leader.url })).append(3, someEvents(1));
    node.leader = leader.port;
    expect((await store.head()).size).toBe(4);
  });

  test('a leader that is cut off confirms no head, though it still reads', async () => {
    node.cutOff = true;
    expect(await store.read([2])).toHaveLength(1);
    await expect(store.head()).rejects.toMatchObject({ dependency: 'event store' });
  });

  test('a stalled read is an error, not a short page', async () => {
    node.stallReads = true;
    await expect(store.read([0, 1, 2])).rejects.toThrow('a read took over');
  });

  test('truncation and deletion are noticed', async () => {
    node.streams.get('hacp-ledger').first = 1;
    await expect(store.read([0, 1])).rejects.toThrow('event 0 is missing');
    node.streams.get('hacp-ledger').first = 3;
    await expect(store.append(0, someEvents(1))).rejects.toThrow('was deleted once');
  });

  test('a server that has gone is an error', async () => {
    node.stop();
    await expect(store.append(3, someEvents(4, 200_000))).rejects.toMatchObject({
      dependency: 'event store',
    });
    await expect(store.read([0])).rejects.toMatchObject({ dependency: 'event store' });
  });
});

test('a ledger on EventStoreDB rides out lost acknowledgements, large batches and a lost quorum', async () => {
  const node = await esdbServer();
  const ledger = await serve({ LEDGER_DATA_DIR: tempDir(), LEDGER_EVENT_STORE_URL: node.url });
  const cast = await story();
  await ledger.load(cast);
  node.faults.push('lose-ack', 'lose-append', 'lose-ack');
  const large = await Promise.all(
    Array.from({ length: 12 }, () => act(cast.child, cast.sub, { pad: 'x'.repeat(250_000) })),
  );
  const acknowledged = await Promise.all(
    [...large, await revoke(cast.root, cast.alice)].map((record) => ledger.client.record(record)),
  );

  node.cutOff = true;
  await expect(ledger.statusOf(cast.child)).rejects.toMatchObject({ status: 503 });
  node.cutOff = false;
  await eventually(async () => expect(await ledger.statusOf(cast.child)).toBe('REVOKED'));
  await expectWholeLog(ledger, acknowledged);
  expect((await ledger.verify(await ledger.bundle())).authentic).toBe(true);
  expect((await ledger.stop()).code).toBe(0);
});

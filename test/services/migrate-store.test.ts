import { act, revoke, story } from '../support/cast.js';
import { esdbServer } from '../support/esdb-server.js';
import { newPlace, serve } from '../support/ledger.js';
import { expectWholeLog } from '../support/load.js';
import { newDatabase } from '../support/postgres.js';
import { cli, tempDir } from '../support/processes.js';

const cast = await story();
let ledger = await serve();
const large = await Promise.all(
  Array.from({ length: 8 }, () => act(cast.child, cast.sub, { pad: 'x'.repeat(250_000) })),
);
await ledger.load(cast, ...large, await revoke(cast.child, cast.alice));
const token = await ledger.token(['status']);
const FLAGS = {
  LEDGER_DATA_DIR: '--to-data',
  LEDGER_EVENT_STORE_URL: '--to-event-store',
  LEDGER_DATABASE_URL: '--to-database',
};
const migrate = (env, to) =>
  cli(['migrate-store', '--json', ...Object.entries(to).flatMap(([name, value]) => [FLAGS[name], value])], {
    env,
  });

async function moveTo(to) {
  const old = ledger;
  const { note } = await old.client.checkpoint();
  expect(JSON.parse((await migrate(old.env, to)).stdout).checkpoint).toBe(note);
  ledger = await serve(to);
  expect((await ledger.client.checkpoint()).note).toBe(note);
  expect((await ledger.http(`/v1/status/${cast.child.id}`, { token })).json.status).toBe('REVOKED');
  await expectWholeLog(ledger, [await ledger.client.record(await act(cast.root, cast.agent))]);

  // The old server is still running, and must neither acknowledge nor vouch for anything.
  expect((await old.http(`/v1/status/${cast.root.id}`)).status).toBe(503);
  expect((await old.post(await act(cast.root, cast.agent))).status).toBe(503);
  await old.stop();
  return old;
}

const database = await newDatabase();
const node = await esdbServer();

test('a target that holds another ledger is refused, and both go on', async () => {
  const place = await newPlace('postgres');
  const other = await serve(place);
  expect(await migrate(ledger.env, place)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('TARGET_IN_USE'),
  });
  expect([await other.size(), await ledger.statusOf(cast.root)]).toEqual([1, 'NOT_REVOKED']);
});

test('from SQLite to Postgres, after which no second copy can be made', async () => {
  const old = await moveTo({ LEDGER_DATA_DIR: tempDir(), LEDGER_EVENT_STORE_URL: database });
  await expect(serve(old.env)).rejects.toThrow('LOG_MOVED');
  expect(await migrate(old.env, { LEDGER_DATA_DIR: tempDir() })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('would be a fork'),
  });
});

test('from Postgres to EventStoreDB, keeping the database, with a failure midway', async () => {
  const to = { LEDGER_DATA_DIR: tempDir(), LEDGER_EVENT_STORE_URL: node.url, LEDGER_DATABASE_URL: database };
  node.faults.push(undefined, 'lose-ack');
  expect((await migrate(ledger.env, to)).code).toBe(1);
  await moveTo(to);
});

test('and back to SQLite', async () => {
  const old = await moveTo({ LEDGER_DATA_DIR: tempDir() });
  await expect(serve(old.env)).rejects.toThrow('LOG_MOVED');
});

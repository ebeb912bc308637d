import { cpSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { backup, fsck, loadConfig, migrateStore, rebuild, restore } from '#ledger';
import { act, story, usd } from '../../support/cast.js';
import { newStream } from '../../support/esdb-server.js';
import { outcome, reservation } from '../../support/extensions.js';
import { start } from '../../support/in-process.js';
import { tempDir } from '../../support/processes.js';

const cast = await story({ constraints: { maxTotalAmount: usd('250.00') } });
const order = (value = '100.00') => act(cast.child, cast.sub, { amount: usd(value) });
const reserve = async ({ client }, envelope) =>
  client.reserve(envelope, await reservation(envelope, cast.airline)).then(
    ({ index }) => index,
    ({ code }) => code,
  );

const original = await start({ LEDGER_DATA_DIR: tempDir() });
const [early, failed, open] = [await order(), await order(), await order()];
await original.load(cast, early, await order());
for (const envelope of [early, failed]) await reserve(original, envelope);
await original.client.record(await outcome(failed, cast.airline, 'FAILED'));
const openAt = await reserve(original, open);
const backupFolder = join(tempDir(), 'backup');
await backup(original.config, backupFolder);
const { checkpoint: lost } = await original.client.record(await order());
await original.close();

function copyOfOriginal(sql = '') {
  const place = { LEDGER_DATA_DIR: tempDir() };
  cpSync(original.config.dataDir, place.LEDGER_DATA_DIR, { recursive: true });
  new Sqlite(join(place.LEDGER_DATA_DIR, 'read-models.db')).exec(sql).close();
  return place;
}

async function expectBudgetKept(place) {
  const ledger = await start(place);
  expect((await ledger.client.usage(cast.root.id)).used).toEqual({
    amount: usd('200.00'),
    quantity: 0,
    uses: 2,
  });
  await ledger.client.record(await outcome(failed, cast.airline, 'FAILED'));
  expect([await reserve(ledger, open), await reserve(ledger, await order('50.01'))]).toEqual([
    openAt,
    'BUDGET_EXCEEDED',
  ]);
  await ledger.client.record(await outcome(early, cast.airline, 'FAILED'));
  expect(await reserve(ledger, await order('150.00'))).toEqual(expect.any(Number));
  await ledger.close();
  await fsck(ledger.config);
}

test('totals survive a move to EventStoreDB', async () => {
  const to = { dataDir: tempDir(), ...(await newStream()) };
  await migrateStore(loadConfig(copyOfOriginal()), to);
  await expectBudgetKept({
    LEDGER_DATA_DIR: to.dataDir,
    LEDGER_EVENT_STORE_URL: to.eventStoreUrl,
    LEDGER_EVENT_STREAM: to.eventStream,
  });
});

test('totals survive a restore as a successor log', async () => {
  const place = { LEDGER_DATA_DIR: tempDir() };
  expect(
    await restore(loadConfig(place), backupFolder, { checkpoints: [{ holder: 'a client', note: lost }] }),
  ).toHaveProperty('predecessor.size', openAt + 1);
  await expectBudgetKept(place);
});

test.each([
  ['emptied', 'delete from budget_facts'],
  ['put back to an earlier state', `delete from budget_facts where idx >= ${openAt}`],
])('sums that were %s are no room: the ledger refuses until it is rebuilt', async (_, sql) => {
  const place = copyOfOriginal(sql);
  const damaged = await start(place);
  expect(await reserve(damaged, await order())).toBe('READ_MODELS_DAMAGED');
  await expect(damaged.client.usage(cast.root.id)).rejects.toMatchObject({ code: 'READ_MODELS_DAMAGED' });
  expect((await damaged.post(await order())).status).toBe(201);
  await damaged.close();
  await rebuild(damaged.config);
  await expectBudgetKept(place);
});

test('fsck finds a sum that was changed', async () => {
  const place = copyOfOriginal(`update budget_facts set fact = '"1 0 2"' where fact = '"200 0 2"'`);
  await expect(fsck(loadConfig(place))).rejects.toThrow('the table budget_facts');
});

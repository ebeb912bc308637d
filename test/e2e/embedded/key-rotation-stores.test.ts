import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { keyPair } from '#key-pair';
import { backup, finishKeyRotation, fsck, loadConfig, migrateStore, restore, rotateKey } from '#ledger';
import { story } from '../../support/cast.js';
import { newStream } from '../../support/esdb-server.js';
import { start } from '../../support/in-process.js';
import { ROOT, tempDir, tempFile } from '../../support/processes.js';
import { loadTest } from '../../support/quick.js';
import { expectSignedBy, keysIn, nameOf, pemOf } from '../../support/rotation.js';

const cast = await story();
const { id } = cast.child;
const original = await start({ LEDGER_DATA_DIR: tempDir() });
await original.load(cast);
await original.close();
const { config } = original;
const [[old], next] = [keysIn(config.dataDir), keyPair()];
const keys = [old, next].map((key) => nameOf(key, original));

/** A backup and a copy of the folder as it is now, and the checkpoint that others would hold. */
async function stage() {
  const [folder, copy] = [tempDir(), tempDir()];
  const { verifierKey } = await backup(config, folder);
  cpSync(config.dataDir, copy, { recursive: true });
  const db = new Sqlite(join(copy, 'state.db'));
  const { note } = db.prepare('select note from checkpoints order by size desc').get();
  db.close();
  return { folder, copy, verifierKey, checkpoints: [{ holder: 'a monitor', note }] };
}
const before = await stage();
await rotateKey(config, next);
const during = await stage();
await finishKeyRotation(config);
const after = await stage();

async function restored({ folder }, options, env = {}) {
  const place = { LEDGER_DATA_DIR: tempDir(), ...env };
  const { predecessor } = await restore(loadConfig(place), folder, options);
  return { predecessor, ...(await start(place)) };
}
const withKey = (...pairs) => ({ LEDGER_SIGNING_KEY_FILE: tempFile(pemOf(...pairs)) });

test('a backup from the overlap or after it comes back with the keys of its time', async () => {
  expect([during.verifierKey, after.verifierKey]).toEqual(keys);
  const open = await restored(during, during);
  await expectSignedBy(open, keys, id);
  const finished = await restored(after, { checkpoints: [...before.checkpoints, ...after.checkpoints] });
  await expectSignedBy(finished, [keys[1]], id);
  expect([open.predecessor, finished.predecessor]).toEqual([undefined, undefined]);
});

test('a backup from before the rotation does not bring the old key back', async () => {
  for (const { checkpoints } of [during, after]) {
    await expect(restored(before, { checkpoints })).rejects.toMatchObject({
      code: 'CHECKPOINT_REFUSED',
      message: expect.stringContaining('give its new private key'),
    });
  }
  for (const env of [withKey(next), withKey(old, next)]) {
    const successor = await restored(before, after, env);
    expect(successor.predecessor.verifierKey).toBe(keys[0]);
    await expectSignedBy(successor, [nameOf(next, successor)], id);
  }
});

loadTest("a successor takes the new key, ignores its predecessor's steps, and can be rotated", async () => {
  await expect(restored(during, { newOrigin: 'log.example/2' }, withKey(old))).rejects.toThrow(
    /needs another/,
  );
  const successor = await restored(during, after);
  const held = () => keysIn(successor.config.dataDir).map((key) => nameOf(key, successor));
  expect([successor.verifierKey, ...held()]).toEqual(Array(2).fill(nameOf(next, successor)));
  expect((await successor.http('/log/rotations')).json).toEqual({ rotations: [] });
  await expect(rotateKey(successor.config, old)).rejects.toThrow(/has used that key/);

  const { to } = await rotateKey(successor.config, keyPair());
  await finishKeyRotation(successor.config);
  await expectSignedBy(successor, [to], id);
  expect(await successor.verify(await successor.bundle())).toMatchObject({ passed: true });
  await fsck(successor.config);
});

loadTest(
  'a rotation that began on SQLite is finished on EventStoreDB, and a move needs both keys',
  async () => {
    const to = { dataDir: tempDir(), ...(await newStream()) };
    const from = { LEDGER_DATA_DIR: during.copy };
    await expect(migrateStore(loadConfig({ ...from, ...withKey(old) }), to)).rejects.toThrow(/needs both/);
    await migrateStore(loadConfig(from), to);
    const moved = await start({
      LEDGER_DATA_DIR: to.dataDir,
      LEDGER_EVENT_STORE_URL: to.eventStoreUrl,
      LEDGER_EVENT_STREAM: to.eventStream,
    });
    await expectSignedBy(moved, keys, id);
    await finishKeyRotation(moved.config);
    await expectSignedBy(moved, [keys[1]], id);
    await fsck(moved.config);
  },
);

test('read models that have forgotten the end do not bring the old key back', async () => {
  new Sqlite(join(after.copy, 'read-models.db')).exec('update progress set ledger_key = 0').close();
  await expect(start({ LEDGER_DATA_DIR: after.copy, ...withKey(old, next) })).rejects.toThrow(
    /hacp-ledger rebuild/,
  );
});

test("the first release's data folder is rotated, and its first key still verifies it", async () => {
  const place = { LEDGER_DATA_DIR: tempDir() };
  cpSync(join(ROOT, 'test/frozen/0.1/data'), place.LEDGER_DATA_DIR, { recursive: true });
  const { verifierKey } = JSON.parse(readFileSync(join(ROOT, 'test/frozen/0.1/ledger.json'), 'utf8'));
  const { from, to } = await rotateKey(loadConfig(place), keyPair());
  const ledger = await start(place);
  await finishKeyRotation(ledger.config);
  await expectSignedBy(ledger, [to], id);
  expect([from, ledger.verifierKey]).toEqual([verifierKey, verifierKey]);
  expect(await ledger.verify(await ledger.bundle())).toMatchObject({
    passed: true,
    summary: { wholeLog: true },
  });
});

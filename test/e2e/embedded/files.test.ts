import { cpSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { act, revoke, story } from '../../support/cast.js';
import { serve } from '../../support/ledger.js';
import { cli, tempDir } from '../../support/processes.js';

const first = await serve({ LEDGER_DATA_DIR: join(tempDir(), 'data'), LEDGER_ADMIN_TOKEN: '' });
const original = first.env.LEDGER_DATA_DIR;
await first.stop();

const copyOf = (dir) => {
  const copy = join(tempDir(), 'data');
  cpSync(dir, copy, { recursive: true });
  return copy;
};
const serveIn = (dir, more) => serve({ LEDGER_DATA_DIR: dir, ...more });
function edit(dir, name, sql) {
  const db = new Sqlite(join(dir, name));
  db.exec(sql);
  db.close();
}

const cast = await story();
const ledger = await serveIn(original);
await ledger.load(cast);
await ledger.stop();
const beforeRevocation = copyOf(original);
const again = await serveIn(original);
const { index, checkpoint } = await again.client.record(await revoke(cast.root, cast.alice));
await again.stop();

test('the first start makes a key and a token that only their owner can read', async () => {
  for (const name of readdirSync(original))
    expect([name, statSync(join(original, name)).mode & 0o077]).toEqual([name, 0]);
  const token = readFileSync(join(original, 'admin-token'), 'utf8').trim();
  const running = await serveIn(copyOf(original), { LEDGER_ADMIN_TOKEN: '' });
  expect((await running.http('/v1/tokens', { token })).status).toBe(200);
  expect(JSON.stringify(await running.stop())).not.toContain(token);
});

test('deleted read models are made again at start', async () => {
  const dir = copyOf(original);
  rmSync(join(dir, 'read-models.db'));
  const rebuilt = await serveIn(dir);
  expect((await rebuilt.client.checkpoint()).note).toBe(checkpoint);
  expect(await rebuilt.statusOf(cast.child)).toBe('REVOKED');
});

test('read models that go back under a running server are caught up again before any answer', async () => {
  const dir = copyOf(original);
  const running = await serveIn(dir);
  edit(
    dir,
    'read-models.db',
    `attach '${join(beforeRevocation, 'read-models.db')}' as old; delete from status_facts;
    delete from entries where idx = ${index}; delete from progress; insert into progress select * from old.progress`,
  );
  expect(await running.statusOf(cast.child)).toBe('REVOKED');
});

test.each([
  [
    'events.db',
    `update events set data = cast(replace(cast(data as text), '600.00', '601.00') as blob)`,
    'EVENT_CORRUPT',
  ],
  ['events.db', `delete from events where revision = ${index}`, 'LOG_ROLLED_BACK'],
  ['state.db', 'update checkpoints set root = zeroblob(32) where size = 1', 'LOG_DIVERGED'],
  ['read-models.db', 'delete from status_facts', 'READ_MODELS_DAMAGED'],
  ['read-models.db', 'delete from terms where idx = 1 and field = 0', 'the table terms'],
  ['read-models.db', 'insert into aliases values (2, 1, zeroblob(20))', 'the table aliases'],
  ['read-models.db', 'update periods set max_recorded = 0', 'the table periods'],
])('fsck names damage to %s (%#)', async (name, sql, code) => {
  const dir = copyOf(original);
  edit(dir, name, sql);
  expect(await cli(['fsck', '--data', dir])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(code),
  });
});

test('another key, or none, is refused', async () => {
  const dir = copyOf(original);
  await cli(['keygen', '--ledger', '--out', join(dir, 'other')]);
  await expect(serveIn(dir, { LEDGER_SIGNING_KEY_FILE: join(dir, 'other.pem') })).rejects.toThrow(
    /LEDGER_SIGNING_KEY_FILE.*began with the key/,
  );
  rmSync(join(dir, 'signing-key.pem'));
  await expect(serveIn(dir)).rejects.toThrow(/signing-key.pem is missing/);
});

test('an event store that has gone back signs nothing, at start or while running', async () => {
  const dir = copyOf(original);
  const running = await serveIn(dir);
  edit(dir, 'events.db', `delete from events where revision = ${index}`);
  for (const answer of [
    await running.post(await act(cast.child, cast.sub)),
    await running.http(`/v1/status/${cast.child.id}`),
    await running.http('/log/checkpoint'),
  ]) {
    expect(answer).toMatchObject({ status: 503, json: { code: 'LOG_ROLLED_BACK' } });
  }
  await running.stop();
  await expect(serveIn(dir)).rejects.toThrow('LOG_ROLLED_BACK');
});

test('an event store with another history is refused, even with read models to match', async () => {
  const fork = copyOf(beforeRevocation);
  const forked = await serveIn(fork);
  await forked.load({}, await act(cast.child, cast.sub), await act(cast.child, cast.sub));
  await forked.stop();
  cpSync(join(original, 'state.db'), join(fork, 'state.db'));
  await expect(serveIn(fork)).rejects.toThrow('LOG_DIVERGED');
});

test.each([
  ['its record', 'No longer', 'No linger', 'EVENT_CORRUPT'],
  ['its feed item', '"seq":0', '"seq":1', 'EVENT_CORRUPT'],
  ['its standing', '"standing":"effective"', '"standing":"void"', 'EVENT_CORRUPT'],
  ['its kind', '"kind":"revocation"', '"kind":"novelty"', 'EVENT_NOT_UNDERSTOOD'],
  ['its version', '"v":1}\n{', '"v":2}\n{', 'EVENT_NOT_UNDERSTOOD'],
])('rebuild stops at an event with a change in %s', async (_, from, to, code) => {
  const dir = copyOf(original);
  edit(
    dir,
    'events.db',
    `update events set data = cast(replace(cast(data as text), '${from}', '${to}') as blob) where revision = ${index}`,
  );
  expect(await cli(['rebuild', '--data', dir])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(`event ${index}.*${code}`),
  });
});

describe('files that change under a running ledger', () => {
  async function running() {
    const [ledger, cast] = [await serveIn(copyOf(original)), await story()];
    await ledger.load(cast);
    return { ledger, cast, dir: ledger.env.LEDGER_DATA_DIR };
  }

  test('after rebuild it goes on with the new read models', async () => {
    const { ledger, cast, dir } = await running();
    expect((await cli(['rebuild', '--data', dir])).code).toBe(0);
    expect((await ledger.http('/readyz')).status).toBe(200);
    await ledger.client.record(await revoke(cast.root, cast.alice));
    expect(await ledger.statusOf(cast.child)).toBe('REVOKED');
    await ledger.stop();
    const { size, projected } = JSON.parse((await cli(['fsck', '--data', dir, '--json'])).stdout);
    expect(projected).toBe(size);
  });

  test.each(['events.db', 'state.db'])('once %s is deleted, it acknowledges nothing', async (name) => {
    const { ledger, cast, dir } = await running();
    rmSync(join(dir, name));
    const gone = { status: 503, detail: expect.stringContaining('deleted or replaced') };
    expect((await ledger.http('/readyz')).json).toMatchObject(gone);
    expect((await ledger.post(await revoke(cast.root, cast.alice))).json).toMatchObject(gone);
  });
});

test('damaged read models name rebuild, which cures them', async () => {
  const dir = copyOf(original);
  writeFileSync(join(dir, 'read-models.db'), 'not a database'.repeat(1000));
  await expect(serveIn(dir)).rejects.toThrow('run hacp-ledger rebuild');
  expect((await cli(['rebuild', '--data', dir])).code).toBe(0);
  expect((await (await serveIn(dir)).http('/readyz')).status).toBe(200);
});

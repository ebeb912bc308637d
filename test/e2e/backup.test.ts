import { cpSync, existsSync, readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import Sqlite from 'better-sqlite3';
import { backup, loadConfig } from '#ledger';
import { readCheckpoint } from '../../apps/cli/src/checkpoint-file.js';
import { act, receipt, revoke, story } from '../support/cast.js';
import { accept, ask } from '../support/coop.js';
import { linesOf, newPlace, serve } from '../support/ledger.js';
import { keepWriting } from '../support/load.js';
import { cli, eventually, tempDir, tempFile } from '../support/processes.js';
import { slowTest } from '../support/quick.js';

const newFolder = () => join(tempDir(), 'backup');
async function backUp({ env }) {
  const folder = newFolder();
  expect(await cli(['backup', folder], { env })).toMatchObject({ code: 0 });
  return folder;
}
async function restore(folder, args, env?) {
  env ??= await newPlace();
  const { code, stdout } = await cli(['restore', folder, ...args, '--json'], { env });
  return { code, env, ...JSON.parse(stdout) };
}
const given = (content) => ['--checkpoint', tempFile(content)];

const cast = await story();
const old = await serve();
const envelope = await act(cast.child, cast.sub);
await old.load(cast, envelope, await receipt(envelope, cast.airline));
const early = await old.client.checkpoint();
const revocation = await old.client.record(await revoke(cast.child, cast.agent));
for (const session of ['kept', 'erased'])
  await old.client.recordLines(
    [ask('q'), accept('q', 600)].map((entry) => JSON.stringify(entry)),
    { session },
  );
await old.client.eraseSession('erased');
const token = await old.token(['status']);
const head = await old.client.checkpoint();
const [bundle, feed] = [await old.bundle(), (await old.http('/v1/feed')).json];
const folder = await backUp(old);
const lost = await old.client.record(await revoke(cast.root, cast.alice));

async function expectContentKept(ledger) {
  expect((await ledger.http(`/v1/status/${cast.child.id}`, { token })).json).toMatchObject({
    status: 'REVOKED',
    revocation: { index: revocation.index, recordedAt: revocation.leaf.recordedAt },
  });
  expect((await ledger.http('/v1/feed')).json.items).toEqual(feed.items);
  expect((await ledger.client.interactions({ session: 'kept' })).items).toMatchObject([
    { outcome: 'ACCEPTED' },
  ]);
  expect((await ledger.client.interactions({ session: 'erased' })).items).toEqual([]);
  const entries = (text) =>
    linesOf(text).flatMap(({ index, leaf, body }) => (index > 0 ? { index, leaf, body } : []));
  expect(entries(await ledger.bundle())).toEqual(entries(bundle));
}

test('a backup is private, passes fsck, and no server starts on it', async () => {
  for (const name of ['', ...readdirSync(folder)]) expect(statSync(join(folder, name)).mode & 0o077).toBe(0);
  expect(await cli(['fsck', '--data', folder])).toMatchObject({ code: 0 });
  await expect(serve({ LEDGER_DATA_DIR: folder })).rejects.toThrow(/a backup; use hacp-ledger restore/);
  expect(await cli(['backup', folder], { env: old.env })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('not an empty folder'),
  });
});

test('a backup that reaches every checkpoint given goes on under the same origin', async () => {
  const restored = await restore(folder, [...given(early.note), ...given(head.note)]);
  expect(restored).toMatchObject({ code: 0, verifierKey: old.verifierKey, checkpoint: head.note });
  const ledger = await serve(restored.env);
  await expectContentKept(ledger);
  expect((await ledger.client.record(await act(cast.root, cast.agent))).index).toBe(head.size);
});

test('a backup that is behind goes on as a successor, which names the old log and keeps its entries', async () => {
  const restored = await restore(folder, [...given(head.note), ...given(JSON.stringify(lost))]);
  const predecessor = { verifierKey: old.verifierKey, size: head.size, root: feed.freshness.root };
  expect(restored).toMatchObject({
    code: 3,
    predecessor,
    sightings: [{ reached: true }, { reached: false }],
  });
  expect(restored.origin).not.toBe(head.key.name);

  const ledger = await serve(restored.env);
  await expectContentKept(ledger);
  expect((await ledger.http('/.well-known/hacp-ledger.json')).json).toMatchObject({ predecessor });
  expect(await cli(['fsck'], { env: restored.env })).toMatchObject({ code: 0 });
  const file = tempFile(await ledger.bundle());
  expect((await cli(['verify', file, '--key', old.verifierKey])).code).toBe(1);
  expect(await cli(['verify', file, '--key', restored.verifierKey])).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(`restored +from the first ${head.size} entries of ${head.key.name}`),
  });
  await ledger.client.record(await revoke(cast.root, cast.alice));
  expect(await ledger.statusOf(cast.root)).toBe('REVOKED');
});

slowTest('a backup that is long enough but holds another history is no continuation', async () => {
  const fork = await serve((await restore(folder, given(head.note))).env);
  await fork.load({}, await act(cast.root, cast.agent), await act(cast.root, cast.agent));
  expect(await restore(await backUp(fork), given(lost.checkpoint))).toMatchObject({
    code: 3,
    sightings: [{ size: head.size + 1, reached: false }],
  });
});

slowTest('with nothing to compare with, only a new origin will do, and that needs no old key', async () => {
  const keyless = newFolder();
  cpSync(folder, keyless, { recursive: true });
  const refused = await restore(keyless, []);
  expect(refused).toMatchObject({ code: 2, error: { message: expect.stringContaining('--new-origin') } });
  expect((await restore(keyless, ['--new-origin', head.key.name], refused.env)).code).toBe(2);
  rmSync(join(keyless, 'signing-key.pem'));
  expect((await restore(keyless, given(head.note), refused.env)).error.message).toMatch(
    /signing-key.pem is missing/,
  );
  expect(await restore(keyless, ['--new-origin', 'example.com/2'], refused.env)).toMatchObject({
    code: 0,
    origin: 'example.com/2',
    size: head.size,
  });
});

test.each([
  ['a note saved with a BOM and CRLF', `\ufeff${head.note.replaceAll('\n', '\r\n')}`, head.note],
  ['a note without its last newline', head.note.trimEnd(), head.note],
  ["a monitor's state", JSON.stringify({ checkpoint: head.note }, null, 2), head.note],
  ['a gzipped bundle', gzipSync(bundle), head.note],
  ['an empty file', '', undefined],
  ['other JSON', '{"size": 1}', undefined],
])('the checkpoint in %s', async (_, content, note) => {
  expect(await readCheckpoint(tempFile(content))).toBe(note);
});

test.each([
  ['an altered note', head.note.replace(`\n${head.size}\n`, '\n1\n'), /does not match/],
  ['an empty file', '', /holds no checkpoint/],
])('%s is refused, and nothing is written', async (_, content, cause) => {
  const dataDir = newFolder();
  expect((await restore(folder, given(content), { LEDGER_DATA_DIR: dataDir })).error.message).toMatch(cause);
  expect(existsSync(dataDir)).toBe(false);
});

slowTest(
  'the state that outlived an event store counts as a checkpoint, and is never written over',
  async () => {
    const { env } = await restore(folder, given(head.note), await newPlace('sqlite'));
    const ledger = await serve(env);
    await ledger.client.record(await act(cast.root, cast.agent));
    await ledger.stop();
    for (const damage of [() => undefined, () => rmSync(join(env.LEDGER_DATA_DIR, 'events.db'))]) {
      damage();
      expect((await restore(folder, given(head.note), env)).error.code).toBe('TARGET_IN_USE');
    }
    expect(await restore(folder, ['--checkpoint', env.LEDGER_DATA_DIR])).toMatchObject({
      code: 3,
      sightings: [{ size: head.size + 1, reached: false }],
    });
  },
);

slowTest('a damaged backup, and one that was cut short, are refused', async () => {
  const [damaged, short] = [newFolder(), newFolder()];
  cpSync(folder, damaged, { recursive: true });
  new Sqlite(join(damaged, 'events.db'))
    .exec(
      `update events set data = cast(replace(cast(data as text), 'No longer', 'No linger') as blob) where revision = ${revocation.index}`,
    )
    .close();
  expect((await restore(damaged, given(head.note))).error.code).toBe('EVENT_CORRUPT');

  const onProgress = () => {
    throw new Error('cut');
  };
  await expect(backup(loadConfig(old.env), short, { onProgress })).rejects.toThrow('cut');
  expect((await restore(short, given(early.note))).error.message).toMatch(/not finished/);
});

test('a backup taken under load holds all that was acknowledged before it', async () => {
  const load = keepWriting([old], cast, 2);
  await eventually(() => expect(load.acknowledged.length).toBeGreaterThan(30));
  const before = [...load.acknowledged];
  const { note } = await old.client.checkpoint();
  const busy = await backUp(old).finally(load.stop);
  const ledger = await serve((await restore(busy, given(note))).env);
  expect(ledger.verifierKey).toBe(old.verifierKey);
  const found = await Promise.all(before.map(({ id }) => ledger.http(`/v1/records/${id}`)));
  expect(found.map(({ json }) => json.index)).toEqual(before.map(({ index }) => index));
});

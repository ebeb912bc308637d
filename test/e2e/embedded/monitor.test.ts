import { once } from 'node:events';
import { cpSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { act, story } from '../../support/cast.js';
import { serve } from '../../support/ledger.js';
import { atEnd, cli, tempDir, tempFile } from '../../support/processes.js';

const cast = await story();
const grow = async (server, count) =>
  server.load({}, ...(await Promise.all(Array.from({ length: count }, () => act(cast.child, cast.sub)))));
const first = await serve();
await first.load(cast);
await grow(first, 250);
await first.stop();

// A whole copy of the folder is a ledger that cannot know that it is behind.
const twinDir = join(tempDir(), 'twin');
cpSync(first.env.LEDGER_DATA_DIR, twinDir, { recursive: true });
const [ledger, twin] = await Promise.all([serve(first.env), serve({ LEDGER_DATA_DIR: twinDir })]);
const state = join(tempDir(), 'state.json');

async function monitor({ url }, args = [], stateFile = state) {
  const { code, stdout } = await cli([
    'monitor',
    '--url',
    url,
    '--key',
    ledger.verifierKey,
    '--state',
    stateFile,
    '--json',
    ...args,
  ]);
  return { code, ...JSON.parse(stdout) };
}

test('it follows an honest log, checking each entry once, and places a bundle in it', async () => {
  expect(await monitor(ledger)).toMatchObject({ code: 0, size: 258, checked: 258 });
  await grow(ledger, 3);
  const bundle = tempFile(await ledger.bundle({ id: cast.root.id }));
  await grow(ledger, 300);
  expect(await monitor(ledger, ['--bundle', bundle])).toMatchObject({ code: 0, size: 561, checked: 303 });
  expect(await monitor(ledger)).toMatchObject({ code: 0, checked: 0 });
});

test.each([
  [0, 'LOG_ROLLED_BACK'],
  [303, 'LOG_FORKED'],
  [10, 'LOG_FORKED'],
])('with %i more entries, the other history is %s, and both checkpoints are saved', async (count, code) => {
  if (count > 0) await grow(twin, count);
  const before = readFileSync(state, 'utf8');
  const result = await monitor(twin);
  expect(result).toMatchObject({ code: 1, error: { code } });
  const saved = JSON.parse(readFileSync(result.error.message.split(' saved in ')[1]));
  expect(saved).toMatchObject({
    earlier: (await ledger.client.checkpoint()).note,
    current: (await twin.client.checkpoint()).note,
  });
  expect(readFileSync(state, 'utf8')).toBe(before);
});

test('a bundle from the other history is caught', async () => {
  const bundle = tempFile(await twin.bundle({ id: cast.root.id }));
  await grow(ledger, 20);
  expect(await monitor(ledger, ['--bundle', bundle])).toMatchObject({
    code: 1,
    error: { code: 'LOG_FORKED' },
  });
});

test.each(['0/000', '0/002.p', '1/000.p', 'entries/001'])(
  'a changed byte in the tile %s is caught',
  async (tile) => {
    const proxy = createServer(async ({ url }, response) => {
      const { bytes } = await ledger.http(url);
      if (url.includes(`/tile/${tile}`)) bytes[20] ^= 1;
      response.end(bytes);
    });
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    atEnd(() => proxy.close());
    const url = `http://127.0.0.1:${proxy.address().port}`;
    expect(await monitor({ url }, [], join(tempDir(), 'new.json'))).toMatchObject({
      code: 1,
      error: { code: 'TILES_INVALID' },
    });
  },
);

import { leafHash, splitHashes, Frontier } from '#tlog';
import { revoke, story } from '../support/cast.js';
import { serve } from '../support/ledger.js';
import { expectWholeLog, keepWriting } from '../support/load.js';
import { cli, eventually } from '../support/processes.js';

let ledger = await serve();
const cast = await story();
await ledger.load(cast);
const acknowledged = [];

async function underLoad(ledgers, count, action) {
  const load = keepWriting(ledgers, cast);
  await eventually(() => expect(load.acknowledged.length).toBeGreaterThan(count));
  await action();
  await load.stop();
  acknowledged.push(...load.acknowledged);
}

test('kill -9 under load loses nothing that was acknowledged', async () => {
  for (const count of [40, 90, 150]) {
    await underLoad([ledger], count, () => ledger.stop('SIGKILL'));
    ledger = await serve(ledger.env);
  }
  await expectWholeLog(ledger, acknowledged);
});

test('SIGTERM under load ends with exit code 0', async () => {
  await underLoad([ledger], 50, async () => expect((await ledger.stop()).code).toBe(0));
  ledger = await serve(ledger.env);
});

test('a second server on the same stores writes the same log, and sees a revocation at once', async () => {
  const second = await serve(ledger.env);
  await underLoad([ledger, second], 300, async () => {
    await second.client.record(await revoke(cast.root, cast.alice));
    expect(await ledger.statusOf(cast.child)).toBe('REVOKED');
  });
  expect((await second.client.checkpoint()).note).toBe((await ledger.client.checkpoint()).note);
  await second.stop();
  await expectWholeLog(ledger, acknowledged);
});

test('the tiles and entry bundles give the root of the checkpoint', async () => {
  const { size, root } = await ledger.client.checkpoint();
  const tree = new Frontier();
  for (let n = 0; n * 256 < size; n++) {
    const tail = `${String(n).padStart(3, '0')}${size - n * 256 < 256 ? `.p/${size % 256}` : ''}`;
    const tile = await ledger.http(`/log/tile/0/${tail}`, { token: '' });
    expect(tile.headers.get('cache-control')).toContain('immutable');
    let { bytes } = await ledger.http(`/log/tile/entries/${tail}`, { token: '' });
    for (const hash of splitHashes(tile.bytes)) {
      expect(leafHash(bytes.subarray(2, 2 + bytes.readUInt16BE()))).toEqual(hash);
      bytes = bytes.subarray(2 + bytes.readUInt16BE());
      tree.append(hash);
    }
  }
  expect([tree.size, tree.root()]).toEqual([size, root]);
});

test('rebuild gives the same checkpoint and answers, and keeps the tokens', async () => {
  const token = await ledger.token(['status']);
  const { note } = await ledger.client.checkpoint();
  await ledger.stop();
  const check = JSON.parse((await cli(['fsck', '--json'], { env: ledger.env })).stdout);
  expect(note).toContain(`\n${check.size}\n${check.root}\n`);
  expect(JSON.parse((await cli(['rebuild', '--json'], { env: ledger.env })).stdout).checkpoint).toBe(note);
  ledger = await serve(ledger.env);
  expect((await ledger.http(`/v1/status/${cast.child.id}`, { token })).json.status).toBe('REVOKED');
});

test.each([
  [{ LEDGER_ORIGIN: 'other.example' }, 'LEDGER_ORIGIN'],
  [{ LEDGER_FRESHNESS_SECONDS: '5' }, 'LEDGER_FRESHNESS_SECONDS'],
])('a start with %j is refused', async (more, setting) => {
  await expect(serve({ ...ledger.env, ...more })).rejects.toThrow(
    new RegExp(`exit 2.*${setting}.*cannot change`),
  );
});

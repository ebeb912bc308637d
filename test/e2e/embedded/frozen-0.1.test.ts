import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { RevocationMirror, trustIn } from '#client';
import { checkStapledStatus } from '#evidence';
import { serve } from '../../support/ledger.js';
import { cli, ROOT, tempDir } from '../../support/processes.js';
import { line } from '../../support/vectors.js';

// What release 0.1 made.

const FROZEN = join(ROOT, 'test/frozen/0.1');
const read = (name) => JSON.parse(readFileSync(join(FROZEN, name), 'utf8'));
const { verifierKey, checkpoint, token } = read('ledger.json');
const held = { decision: line(1), mandates: [line(2), line(3)] };

test('its data folder opens whole, and rebuilds to the same log and feed', async () => {
  const env = { LEDGER_DATA_DIR: join(tempDir(), 'data') };
  cpSync(join(FROZEN, 'data'), env.LEDGER_DATA_DIR, { recursive: true });
  for (const command of ['fsck', 'rebuild']) {
    expect((await cli([command], { env })).code).toBe(0);
    const ledger = await serve(env);
    expect((await ledger.client.checkpoint()).note).toBe(checkpoint);
    expect((await ledger.http('/v1/feed', { token })).json.items).toEqual(read('feed.json').items);
    expect((await ledger.client.interactions()).items).toMatchObject([
      { session: 'kept', correction: 'Not Newark.' },
    ]);
    expect(await ledger.verify(await ledger.bundle())).toMatchObject({
      passed: true,
      summary: { wholeLog: true },
    });
    await ledger.stop();
  }
});

test('its bundle, status and feed verify', async () => {
  const { stdout } = await cli(['verify', join(FROZEN, 'bundle.ndjson.gz'), '--key', verifierKey, '--json']);
  expect(JSON.parse(stdout)).toMatchObject({ passed: true, summary: { checkpoint, replayed: 6 } });

  const [status, { items, freshness }] = [read('status.json'), read('feed.json')];
  const options = { ...trustIn(verifierKey), maxAgeMs: 1000, now: Date.parse(status.asOf) };
  expect((await checkStapledStatus(status, { ...held, mandates: [line(2)] }, options)).status).toBe(
    'NOT_REVOKED',
  );

  const mirror = new RevocationMirror({
    verifierKey,
    clocks: { wall: () => Date.parse(freshness.asOf), steady: () => 0 },
  });
  for (const message of [...items, freshness]) await mirror.accept(message);
  expect(mirror.check(held).status).toBe('REVOKED');
});

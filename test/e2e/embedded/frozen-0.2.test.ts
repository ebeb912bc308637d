import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { RevocationMirror } from '#client';
import { checkStapledStatus } from '#evidence';
import { fsck, loadConfig, rebuild } from '#ledger';
import { usd } from '../../support/cast.js';
import { start } from '../../support/in-process.js';
import { handleOf, linesOf } from '../../support/ledger.js';
import { cli, ROOT, tempDir } from '../../support/processes.js';

// What release 0.2 made. Everything is checked with the key that its log began with.

const FROZEN = join(ROOT, 'test/frozen/0.2');
const read = (name) => JSON.parse(readFileSync(join(FROZEN, name), 'utf8'));
const unzip = (...path) => gunzipSync(readFileSync(join(FROZEN, ...path)));
const { verifierKey, checkpoint, token, held, erasedMandate } = read('ledger.json');
const WHOLE_LOG = {
  authentic: true,
  findings: [],
  summary: { wholeLog: true, replayed: 1, erased: { violations: 1 } },
};

test('its bundle holds every kind of entry of that release', () => {
  expect(
    Object.keys(linesOf(unzip('bundle.ndjson.gz').toString()).at(-1).counts)
      .sort()
      .join(' '),
  ).toBe(
    'action-envelope coop coop-erasure decision erasure key key-change key-sparing ledger ledger-key mandate outcome ' +
      'party-revocation personal-key receipt reservation review revocation',
  );
});

test('its data folder opens whole, and rebuilds to the same log, feed, sums and erasures', async () => {
  const env = { LEDGER_DATA_DIR: tempDir() };
  for (const name of readdirSync(join(FROZEN, 'data')))
    writeFileSync(join(env.LEDGER_DATA_DIR, name.replace(/\.gz$/, '')), unzip('data', name), { mode: 0o600 });
  for (const command of [fsck, rebuild]) {
    await command(loadConfig(env));
    const { url, close } = await start(env);
    const { client, http, statusOf, verify, bundle } = handleOf({ url, verifierKey });
    expect((await client.checkpoint()).note).toBe(checkpoint);
    expect((await http('/v1/feed', { token })).json.items).toEqual(read('feed.json').items);
    expect((await client.interactions()).items).toMatchObject([{ session: 'kept' }]);
    expect((await client.usage(held.decision.id)).used.amount).toEqual(usd('80.00'));
    expect([await statusOf(held.mandates[1]), await statusOf({ id: erasedMandate })]).toEqual([
      'NOT_REVOKED',
      'REVOKED',
    ]);
    expect((await client.erasures.holds()).items).toMatchObject([{ decision: held.decision.id }]);
    expect(await verify(await bundle())).toMatchObject(WHOLE_LOG);
    await close();
  }
});

test('its bundles, status and feed verify', async () => {
  const [earlier, whole] = ['earlier-bundle', 'bundle'].map((name) => join(FROZEN, `${name}.ndjson.gz`));
  const verify = async (...args) =>
    JSON.parse((await cli(['verify', ...args, '--key', verifierKey, '--json'])).stdout);
  expect(await verify(whole)).toMatchObject(WHOLE_LOG);
  expect(await verify(earlier, '--against', whole)).toMatchObject({
    authentic: true,
    findings: [{ code: 'ALLOW_OUT_OF_SCOPE' }],
  });

  const [status, { items, freshness }] = [read('status.json'), read('feed.json')];
  const clocks = { wall: () => Date.parse(freshness.asOf), steady: () => 0 };
  const mirror = new RevocationMirror({ verifierKey, clocks });
  for (const message of [...items, freshness]) await mirror.accept(message);
  expect(mirror.check(held).status).toBe('NOT_REVOKED');
  const options = { ...mirror.trust, maxAgeMs: 1000, now: Date.parse(status.asOf) };
  expect((await checkStapledStatus(status, held, options)).status).toBe('NOT_REVOKED');
});

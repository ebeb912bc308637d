import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { backup, loadConfig, migrateStore, restore, unwrapSecrets, wrapSecrets } from '#ledger';
import { insertAll } from '#sql';
import { ask } from '../support/coop.js';
import { newPlace } from '../support/ledger.js';
import { query, required } from '../support/postgres.js';
import { BIN, cli, launch, ROOT, tempDir } from '../support/processes.js';
import { IS_QUICK, loadTest } from '../support/quick.js';
import { foundIn, secretsOf, seedOf, bytesAt, withState } from '../support/secret-search.js';
import { policyFor, vaultAt } from '../support/vault.js';
import { run, useSecrets } from '../support/wrapped-ledger.js';

const vault = vaultAt();
const key = await vault.newKey();
const wrap = (env, options) => wrapSecrets(loadConfig(env), options);

/** A stopped ledger with every kind of secret in clear. */
async function clearLedger(backend, sessions = 0) {
  const place = await newPlace(backend);
  const { adminToken, close } = await run(place, { ownToken: true });
  await close();
  const ledger = await run(place);
  const expectUsable = await useSecrets(ledger);
  await ledger.client.recordCoop('erased', ask('a'));
  await ledger.client.eraseSession('erased');
  await ledger.close();
  await withState(place, async (state) => {
    await insertAll(state, 'pseudonym_key', [{ id: 1, secret: randomBytes(32) }]);
    const row = () => ({
      session: `sha256:${randomBytes(32).toString('base64url')}`,
      secret: randomBytes(32),
      owner: '{}',
    });
    await insertAll(state, 'coop_sessions', Array.from({ length: sessions }, row));
  });
  return { place, adminToken, expectUsable, secrets: await secretsOf(place) };
}

describe.each(['sqlite', 'postgres'])('wrapping a ledger on %s', (backend) => {
  let place, env, adminToken, expectUsable, secrets, own;
  beforeAll(async () => {
    ({ place, adminToken, expectUsable, secrets } = await clearLedger(
      backend,
      backend === 'sqlite' || !IS_QUICK ? 1100 : 0,
    ));
    own = await vault.newKey();
    env = { ...place, ...own.env };
  });
  /** Searching for all of the made-up sessions' keys takes seconds, so only some are searched for. */
  const sample = () =>
    Object.fromEntries(Object.entries(secrets).filter(([name], i) => !/^session/.test(name) || i % 50 === 2));
  const inClear = async () => foundIn(await bytesAt(place), sample());

  test('before it, the search finds every secret, and no ledger starts under LEDGER_KMS', async () => {
    expect(await inClear()).toEqual(Object.keys(sample()));
    await expect(run(env)).rejects.toThrow('still holds a secret in clear: run hacp-ledger secrets wrap');
  });

  test('it changes nothing with a token that could not unwrap again', async () => {
    const VAULT_TOKEN = await vault.token(policyFor(own.name, 'transit', ['datakey/plaintext']));
    await expect(wrap({ ...env, VAULT_TOKEN })).rejects.toThrow('may not "update" transit/decrypt/');
    expect(await secretsOf(place)).toEqual(secrets);
  });

  loadTest('it is refused beside a running replica, which goes on', async () => {
    const ledger = await run(place);
    expect(await cli(['secrets', 'wrap'], { env })).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('stop every replica'),
    });
    await expectUsable(ledger);
    await ledger.close();
    expect(await secretsOf(place)).toEqual(secrets);
  });

  test('one command leaves none in clear, and all as they were', async () => {
    const tokenFile = join(place.LEDGER_DATA_DIR, 'admin-token');
    cpSync(tokenFile, `${tokenFile}.0123456789ab`);
    const { code, stdout } = await cli(['secrets', 'wrap'], { env });
    expect([code, stdout.match(/^wrapped under transit\/ledger-\S+ v1 /gm).length]).toEqual([0, 3]);
    expect(await inClear()).toEqual([]);
    expect(await secretsOf(env)).toEqual(secrets);
    const ledger = await run(env, { ownToken: true });
    expect(ledger.adminToken).toBe(adminToken);
    await ledger.close();
  });

  test('an older release that was left running finds no session, and can store no secret', () =>
    withState(place, async (state) => {
      const [session] = Object.keys(secrets).flatMap((name) => /^session (.*)/.exec(name)?.[1] ?? []);
      expect(
        await state.selectFrom('coop_sessions').selectAll().where('session', '=', session).execute(),
      ).toEqual([]);
      const [webhook] = await state.selectFrom('webhooks').selectAll().execute();
      expect(() => JSON.parse(webhook.settings)).toThrow();
      for (const write of [
        state.insertInto('coop_sessions').values({ session, secret: randomBytes(32), owner: '{}' }),
        state.insertInto('webhooks').values({ ...webhook, id: 'new', settings: '{}' }),
        state.updateTable('webhooks').set({ settings: '{}' }),
        state.updateTable('pseudonym_key').set({ secret: randomBytes(32) }),
      ])
        await expect(write.execute()).rejects.toThrow('restart it with the right LEDGER_KMS');
    }));

  test('beside a running replica, it follows a rotation of the Transit key, and moves to another key', async () => {
    const ledger = await run(env);
    await vault.call(`${own.path}/rotate`);
    expect(new Set((await wrap(env)).map(({ wrappedUnder }) => wrappedUnder))).toEqual(
      new Set([`transit/${own.name} v2`]),
    );
    await vault.call(`${own.path}/config`, { min_decryption_version: 2 });
    expect(await secretsOf(env)).toEqual(secrets);

    const from = loadConfig(env);
    env = { ...place, ...key.env };
    await expect(wrap(env)).rejects.toThrow(`wrapped under transit/${own.name} v2, not transit/${key.name}`);
    await wrap(env, { from });
    await vault.call(`${own.path}/config`, { deletion_allowed: true });
    await vault.call(own.path, {}, 'DELETE');
    await wrap(env, { from });
    expect(await secretsOf(env)).toEqual(secrets);
    await expectUsable(ledger);
    await expect(ledger.client.recordCoop('erased', ask('b'))).rejects.toMatchObject({
      code: 'SESSION_ERASED',
    });
    await ledger.close();
  });

  test('unwrap gives the same secrets back, for a ledger with no Vault', async () => {
    await unwrapSecrets(loadConfig(env));
    expect(await secretsOf(place)).toEqual(secrets);
    await expectUsable(await run(place));
  });
});

test("the first release's folder is wrapped, free pages included", async () => {
  const place = { LEDGER_DATA_DIR: tempDir() };
  cpSync(join(ROOT, 'test/frozen/0.1/data'), place.LEDGER_DATA_DIR, { recursive: true });
  const old = new Sqlite(join(place.LEDGER_DATA_DIR, 'state.db'));
  const rows = old.prepare('select session, secret from coop_sessions where secret is not null').all();
  old.exec('pragma secure_delete = off; create table copy as select * from coop_sessions; drop table copy');
  old.close();
  const secrets = Object.fromEntries(rows.map(({ session, secret }) => [session, secret]));
  secrets.key = seedOf(readFileSync(join(place.LEDGER_DATA_DIR, 'signing-key.pem')));
  expect(foundIn(await bytesAt(place), secrets).length).toBeGreaterThan(1);

  await wrap({ ...place, ...key.env });
  expect(foundIn(await bytesAt(place), secrets)).toEqual([]);
  const ledger = await run({ ...place, ...key.env });
  const { checkpoint } = JSON.parse(readFileSync(join(ROOT, 'test/frozen/0.1/ledger.json'), 'utf8'));
  expect((await ledger.client.checkpoint()).note).toBe(checkpoint);
  expect((await ledger.client.interactions()).items).not.toEqual([]);
});

loadTest(
  'copies are wrapped too: an old backup, and the state that a move to Postgres left in the folder',
  async () => {
    const { place, expectUsable, secrets } = await clearLedger('sqlite');
    const folder = tempDir();
    await backup(loadConfig(place), folder);
    const moved = { ...(await newPlace('postgres')), ...place };
    await migrateStore(loadConfig(place), loadConfig(moved));
    await wrap({ ...moved, ...key.env });
    expect(foundIn(await bytesAt(moved), secrets)).toEqual([]);

    const target = { ...(await newPlace('sqlite')), ...key.env };
    const restoring = () => restore(loadConfig(target), folder, { newOrigin: 'successor.example/log' });
    await expect(restoring()).rejects.toThrow(`run hacp-ledger secrets wrap --backup ${folder}`);
    expect(readdirSync(target.LEDGER_DATA_DIR)).toEqual([]);
    expect((await cli(['secrets', 'wrap', '--backup', folder], { env: { ...moved, ...key.env } })).code).toBe(
      0,
    );
    expect(foundIn(await bytesAt({ LEDGER_DATA_DIR: folder }), secrets)).toEqual([]);
    await restoring();
    await expectUsable(await run(target));
  },
);

test('a folder that holds no ledger is refused, and left empty', async () => {
  const LEDGER_DATA_DIR = tempDir();
  await expect(wrap({ LEDGER_DATA_DIR, ...key.env })).rejects.toThrow('holds no ledger');
  expect(readdirSync(LEDGER_DATA_DIR)).toEqual([]);
});

describe('killed at any step', () => {
  /** A ledger starts afterwards only on what is wholly one way or the other, and a second run finishes the work. */
  async function expectRecovery(place, secrets) {
    const env = { ...place, ...key.env };
    const left = foundIn(await bytesAt(place), secrets);
    const opens = (settings) => secretsOf(settings).catch(({ code }) => code);
    expect([secrets, 'BAD_SETTING']).toContainEqual(await opens(place));
    expect(left.length > 0 ? ['BAD_SETTING'] : [secrets, 'BAD_SETTING']).toContainEqual(await opens(env));
    await wrap(env);
    expect(await secretsOf(env)).toEqual(secrets);
    expect(foundIn(await bytesAt(place), secrets)).toEqual([]);
  }

  function copyOfFolder({ LEDGER_DATA_DIR: folder }) {
    const copy = tempDir();
    cpSync(folder, copy, { recursive: true });
    return { LEDGER_DATA_DIR: copy };
  }

  loadTest.each(['fsync', 'ftruncate', '/^rename'])('on SQLite, before each %s', async (call) => {
    const { place, secrets } = await clearLedger('sqlite');
    for (let n = 1; ; n++) {
      const copy = copyOfFolder(place);
      const flags = ['-e', `trace=${call}`, '-e', `inject=${call}:signal=KILL:when=${n}`];
      const { code } = await launch('strace', [...flags, process.execPath, BIN, 'secrets', 'wrap'], {
        env: { ...copy, ...key.env },
      }).done;
      await expectRecovery(copy, secrets);
      if (code !== null) return expect([code, n > 2]).toEqual([0, true]);
    }
  });

  loadTest('on Postgres, after each statement that it sends', async () => {
    const { place, secrets } = await clearLedger('postgres');
    const url = new URL(place.LEDGER_EVENT_STORE_URL);
    for (let n = 1; ; n++) {
      const name = `${url.pathname.slice(1)}_${n}`;
      await query(required('TEST_POSTGRES_URL'), `create database ${name} template ${url.pathname.slice(1)}`);
      let sent = 0;
      const relay = createServer((near) => {
        const far = connect(url.port, '127.0.0.1');
        for (const socket of [near, far]) socket.on('error', () => undefined);
        near.pipe(far).pipe(near);
        near.on('close', () => far.end());
        near.on('data', (data) => {
          if ((sent > 0 || data.includes('in exclusive mode')) && ++sent === n) void command.stop('SIGKILL');
        });
      }).listen(0, '127.0.0.1');
      await once(relay, 'listening');
      const at = (port) => `postgres://${url.username}@127.0.0.1:${port}/${name}`;
      const copy = { ...copyOfFolder(place), LEDGER_EVENT_STORE_URL: at(url.port) };
      const command = launch(process.execPath, [BIN, 'secrets', 'wrap'], {
        env: { ...copy, ...key.env, LEDGER_EVENT_STORE_URL: at(relay.address().port) },
      });
      const { code } = await command.done;
      relay.close();
      await expectRecovery(copy, secrets);
      if (code !== null) return expect([code, n > 10]).toEqual([0, true]);
    }
  });
});

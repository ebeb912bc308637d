import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  backup,
  finishKeyRotation,
  fsck,
  loadConfig,
  migrateStore,
  rebuild,
  restore,
  rotateKey,
  wrapKeyFile,
} from '#ledger';
import { keyPair } from '#key-pair';
import { unwrapDataKey } from '../../apps/ledger/src/config/kms/index.js';
import { loadSigningKeys } from '../../apps/ledger/src/config/signing-keys.js';
import { ask } from '../support/coop.js';
import { freePort } from '../support/free-port.js';
import { newPlace, serve } from '../support/ledger.js';
import { required } from '../support/postgres.js';
import { cli, tempDir, tempFile } from '../support/processes.js';
import { loadTest } from '../support/quick.js';
import { relay } from '../support/relay.js';
import { nameOf, pemOf, signersOf } from '../support/rotation.js';
import { foundIn, secretsOf, seedOf, bytesAt, withState } from '../support/secret-search.js';
import { ownVault, policyFor, vaultAt } from '../support/vault.js';
import { run, useSecrets } from '../support/wrapped-ledger.js';

const vault = vaultAt();
const key = await vault.newKey();

/** A ledger that began under LEDGER_KMS, and has made its own admin token. */
async function wrappedLedger(backend, kms = key.env) {
  const place = await newPlace(backend);
  const env = { ...place, ...kms };
  await (await run(env, { ownToken: true })).close();
  const ledger = await run(env);
  return { place, env, ledger, expectUsable: await useSecrets(ledger) };
}

describe.each(['sqlite', 'postgres'])('a ledger that begins under LEDGER_KMS, on %s', (backend) => {
  const maintenanceTest = backend === 'sqlite' ? test : loadTest;
  let place, env, ledger, expectUsable;
  beforeAll(async () => ({ place, env, ledger, expectUsable } = await wrappedLedger(backend)));

  test('no secret is in its folder or in a dump', async () => {
    await expectUsable(ledger);
    const stored = await bytesAt(place);
    const { wrapped } = await withState(env, (state) =>
      state.selectFrom('data_key').selectAll().executeTakeFirst(),
    );
    const secrets = {
      ...(await secretsOf(env)),
      'data key': await unwrapDataKey(loadConfig(env), wrapped),
      'Vault token': Buffer.from(env.VAULT_TOKEN),
    };
    expect(Object.keys(secrets)).toHaveLength(8);
    expect(foundIn(stored, secrets)).toEqual([]);
  });

  test('erasing a session destroys its wrapped key too', async () => {
    const keys = async () =>
      (await withState(env, (state) => state.selectFrom('coop_sessions').selectAll().execute())).flatMap(
        ({ secret }) => (secret ? Buffer.from(secret).toString('hex') : []),
      );
    const others = await keys();
    await ledger.client.recordCoop('to-erase', ask('a'));
    const secrets = {
      wrapped: Buffer.from(
        (await keys()).find((each) => !others.includes(each)),
        'hex',
      ),
    };
    expect(foundIn(await bytesAt(place), secrets)).toEqual(['wrapped']);
    await ledger.client.eraseSession('to-erase');
    expect(foundIn(await bytesAt(place), secrets)).toEqual([]);
    await expect(ledger.client.recordCoop('to-erase', ask('b'))).rejects.toMatchObject({
      code: 'SESSION_ERASED',
    });
  });

  test('a replica without LEDGER_KMS does not start, even with a folder of its own and the key', async () => {
    await expect(run(place)).rejects.toThrow(
      /LEDGER_KMS: not set, and .* is wrapped under transit\/ledger-\S+ v1/,
    );
    const [{ privateKey }] = await loadSigningKeys(loadConfig(env));
    const LEDGER_SIGNING_KEY_FILE = tempFile(pemOf({ privateKey }));
    const own = backend === 'postgres' ? { LEDGER_DATA_DIR: tempDir() } : {};
    await expect(run({ ...place, ...own, LEDGER_SIGNING_KEY_FILE })).rejects.toThrow('LEDGER_KMS: not set');
  });

  maintenanceTest(
    'backup and fsck need no Vault, and the backup restores wrapped, also as a successor',
    async () => {
      const folder = tempDir();
      await backup(loadConfig(place), folder);
      await fsck(loadConfig(place));
      expect(foundIn(await bytesAt({ LEDGER_DATA_DIR: folder }), await secretsOf(env))).toEqual([]);

      const checkpoints = [{ holder: 'the test', note: (await ledger.client.checkpoint()).note }];
      for (const options of [{ checkpoints }, { newOrigin: 'successor.example/log' }]) {
        const target = await newPlace(backend);
        await expect(restore(loadConfig(target), folder, options)).rejects.toThrow('LEDGER_KMS: not set');
        await restore(loadConfig({ ...target, ...key.env }), folder, options);
        await expectUsable(await run({ ...target, ...key.env }));
        expect(foundIn(await bytesAt(target), await secretsOf(env))).toEqual([]);
      }
    },
  );

  maintenanceTest(
    'rebuild discards nothing while Vault refuses, and migrate-store takes the secrets along, wrapped',
    async () => {
      await expect(rebuild(loadConfig({ ...env, VAULT_TOKEN: 'wrong' }))).rejects.toThrow('denied the token');
      expect((await fsck(loadConfig(place))).projected).toBe(await ledger.size());
      await ledger.close();
      await rebuild(loadConfig(env));

      const target = await newPlace(backend === 'sqlite' ? 'postgres' : 'sqlite');
      await migrateStore(loadConfig(env), loadConfig(target));
      await expectUsable(await run({ ...target, ...key.env }));
      expect(foundIn(await bytesAt(target), await secretsOf(env))).toEqual([]);
    },
  );
});

loadTest(
  'replicas that begin a log together agree on one data key, and share a wrapped key file',
  async () => {
    const { privateKey } = keyPair();
    const pem = Buffer.from(pemOf({ privateKey }));
    const wrapped = await wrapKeyFile(loadConfig(key.env), pem);
    expect(foundIn(Buffer.from(wrapped), { key: seedOf(privateKey) })).toEqual([]);
    const env = { ...(await newPlace('postgres')), ...key.env, LEDGER_SIGNING_KEY_FILE: tempFile(wrapped) };
    const [one, other] = await Promise.all([1, 2].map(() => run({ ...env, LEDGER_DATA_DIR: tempDir() })));
    await (
      await useSecrets(one)
    )(other);
  },
);

test("a rotation of the ledger's key stores the new one wrapped, and a running replica takes it up", async () => {
  const { place, env, ledger } = await wrappedLedger('sqlite');
  const next = keyPair();
  await rotateKey(loadConfig(env), next);
  const secrets = await secretsOf(env);
  expect(Object.values(secrets)).toContainEqual(seedOf(next.privateKey));
  expect(foundIn(await bytesAt(place), secrets)).toEqual([]);
  await finishKeyRotation(loadConfig(env));
  const keys = [nameOf(next, ledger)];
  expect(await signersOf((await ledger.http('/log/checkpoint')).text, keys)).toEqual(keys);
  expect((await loadSigningKeys(loadConfig(env))).map(({ publicKey }) => publicKey)).toEqual([
    next.publicKey,
  ]);
});

test('a running ledger goes on while Vault is sealed or gone, and none starts', async () => {
  const own = await ownVault();
  const { env, ledger, expectUsable } = await wrappedLedger('sqlite', (await own.newKey()).env);
  await own.call('sys/seal');
  await expect(run(env)).rejects.toThrow(/Vault at 127.0.0.1:\d+ is sealed/);
  await own.stop();
  await expect(run(env)).rejects.toThrow(/cannot be reached: connect ECONNREFUSED/);
  await expectUsable(ledger);
  await (
    await useSecrets(ledger)
  )(ledger);
});

describe('starting', () => {
  const place = { LEDGER_DATA_DIR: tempDir() };
  const tls = `127.0.0.1:${required('TEST_VAULT_TLS_PORT')}/${key.name}`;
  const plain = `127.0.0.1:${vault.port}`;
  const start = async (more) => (await run({ ...place, ...key.env, ...more }, { ownToken: true })).close();
  beforeAll(() => start());

  test.each([
    [
      'a token file as Windows saves it',
      () => ({ VAULT_TOKEN: 'stale', LEDGER_KMS_TOKEN_FILE: tempFile(`\ufeff${key.env.VAULT_TOKEN}\r\n`) }),
    ],
    ['TLS', () => ({ LEDGER_KMS: `vault://${tls}`, VAULT_CACERT: required('TEST_CA_FILE') })],
    [
      'plain HTTP although a CA is set',
      () => ({ LEDGER_KMS: `vault+http://${plain}/${key.name}`, VAULT_CACERT: 'absent' }),
    ],
  ])('works with %s', (_, more) => expect(start(more())).resolves.toBeUndefined());

  test.each([
    ['wants a token: set VAULT_TOKEN or LEDGER_KMS_TOKEN_FILE', () => ({ VAULT_TOKEN: '' })],
    ['denied the token, which is unknown or has expired', () => ({ VAULT_TOKEN: 'hvs.not-a-token' })],
    [
      /may not "update" transit\/decrypt\/ledger-/,
      async () => ({ VAULT_TOKEN: await vault.token(policyFor('other')) }),
    ],
    ['VAULT_TOKEN: expected one token', () => ({ VAULT_TOKEN: 'hvs.two\nlines' })],
    [
      'LEDGER_KMS_TOKEN_FILE: cannot read the file that it names (ENOENT)',
      () => ({ LEDGER_KMS_TOKEN_FILE: 'hvs.pasted' }),
    ],
    [
      'has no Transit key transit/absent',
      () => ({ LEDGER_KMS: `vault://${plain}/absent`, VAULT_TOKEN: vault.root }),
    ],
    [
      'has no Transit engine at absent/',
      () => ({ LEDGER_KMS: `vault://${plain}/absent/key`, VAULT_TOKEN: vault.root }),
    ],
    [/wrapped under transit\/ledger-\S+ v1, not transit\/ledger-/, async () => (await vault.newKey()).env],
    ['name its CA, in PEM, in VAULT_CACERT', () => ({ LEDGER_KMS: `vault+https://${tls}` })],
    ['speaks TLS: begin its URL with vault+https://', () => ({ LEDGER_KMS: `vault://${tls}` })],
    [
      'are not a certificate and its key',
      () => ({
        LEDGER_KMS: `vault+https://${tls}`,
        VAULT_CLIENT_CERT: required('TEST_CA_FILE'),
        VAULT_CLIENT_KEY: tempFile('no key'),
      }),
    ],
    ['does not speak TLS', () => ({ LEDGER_KMS: `vault+https://${plain}/${key.name}` })],
    [
      /cannot be reached: Hostname\/IP does not match/,
      () => ({
        LEDGER_KMS: `vault://${tls}`,
        VAULT_CACERT: required('TEST_CA_FILE'),
        VAULT_TLS_SERVER_NAME: 'other.example',
      }),
    ],
    [
      'did not answer in 1 s',
      async () => {
        const slow = await relay(`http://${plain}`);
        slow.stall();
        return {
          LEDGER_KMS: `vault://${new URL(slow.url).host}/${key.name}`,
          LEDGER_KMS_TIMEOUT_SECONDS: '1',
        };
      },
    ],
  ])('fails with: %s', async (cause, more) => {
    const error = await start(await more()).catch((thrown) => thrown);
    expect(error.message).toMatch(cause);
    expect(error.message).not.toContain('hvs.');
  });

  test('a mistyped key is not created, even by a token that could, and no log begins', async () => {
    const env = {
      LEDGER_DATA_DIR: tempDir(),
      LEDGER_KMS: `vault://${plain}/mistyped`,
      VAULT_TOKEN: vault.root,
    };
    await expect(run(env)).rejects.toThrow('has no Transit key transit/mistyped');
    await expect(vault.call('transit/keys/mistyped', {}, 'GET')).rejects.toThrow();
    expect(readdirSync(env.LEDGER_DATA_DIR).filter((name) => !name.includes('.db'))).toEqual([]);
  });

  test('another mount works, at any depth', async () => {
    const { env } = await vault.newKey('teams/payments');
    const { ledger, expectUsable } = await wrappedLedger('sqlite', env);
    await expectUsable(ledger);
  });

  test('a wrapped file that is damaged or swapped gives no secret', async () => {
    const file = join(place.LEDGER_DATA_DIR, 'admin-token');
    const text = readFileSync(file, 'utf8');
    const signingKey = readFileSync(join(place.LEDGER_DATA_DIR, 'signing-key.pem'));
    for (const content of [text.slice(0, -40), text.replace(/\n(\S+\n-----END)/, '\nAAAA$1'), signingKey]) {
      writeFileSync(file, content);
      await expect(start()).rejects.toMatchObject({ code: 'SECRET_DAMAGED' });
    }
    writeFileSync(file, text.replaceAll('\n', '\r\n'));
    await start();
  });

  loadTest(
    'the command says how to get the admin token, prints no secret, and exits 1 when Vault is down',
    async () => {
      const env = { ...place, ...key.env, LEDGER_ADMIN_TOKEN: '', LEDGER_LOG_LEVEL: 'debug' };
      const ledger = await serve(env);
      await ledger.printed(/admin token +wrapped: hacp-ledger secrets admin-token prints it/);
      const token = (await cli(['secrets', 'admin-token'], { env })).stdout.trim();
      expect((await ledger.http('/v1/tokens', { token })).status).toBe(200);
      const { stdout, stderr } = await ledger.stop();
      const secrets = { ...(await secretsOf(env)), vault: Buffer.from(env.VAULT_TOKEN) };
      expect(foundIn(Buffer.from(stdout + stderr), secrets)).toEqual([]);

      const LEDGER_KMS = `vault://127.0.0.1:${await freePort()}/${key.name}`;
      expect(await cli(['serve'], { env: { ...env, LEDGER_KMS } })).toMatchObject({
        code: 1,
        stderr: expect.stringMatching(/cannot be reached: .*\(KMS_UNAVAILABLE\)/),
      });
    },
  );
});

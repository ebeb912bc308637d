import { once } from 'node:events';
import { cpSync, existsSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { verifySignature } from '#ed25519';
import { keyPair } from '#key-pair';
import { finishKeyRotation, loadConfig, rotateKey } from '#ledger';
import { cosignedAt, openCheckpoint, parseWitnessKey, verifierKey } from '#tlog';
import { act, story } from '../support/cast.js';
import { serve } from '../support/ledger.js';
import { keepWriting } from '../support/load.js';
import { cli, eventually, launch, ROOT, tempDir, tempFile } from '../support/processes.js';
import { relay } from '../support/relay.js';
import { loadTest } from '../support/quick.js';

const dir = tempDir();
const tool = (name) => join(ROOT, '.services/witness', name);
const [db, socket, keyFile] = ['witness.db', 'agent.sock', 'key'].map((name) => join(dir, name));
async function run(command, args) {
  const result = await launch(command, args, { env: { SSH_AUTH_SOCK: socket } }).done;
  expect(result).toMatchObject({ code: 0 });
  return result.stdout;
}

const cast = await story();
const unwitnessed = await serve({ LEDGER_DATA_DIR: tempDir(), LEDGER_FRESHNESS_SECONDS: '2' });
await unwitnessed.load(cast);
const bare = await unwitnessed.bundle();
await unwitnessed.stop();
const twinDir = join(dir, 'twin');
cpSync(unwitnessed.env.LEDGER_DATA_DIR, twinDir, { recursive: true });

// litewitness signs through an SSH agent.
launch('ssh-agent', ['-D', '-a', socket]);
await run('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', keyFile]);
await eventually(() => expect(existsSync(socket)).toBe(true));
await run('ssh-add', [keyFile]);
const [fingerprint] = /SHA256:\S+/.exec(await run('ssh-add', ['-l']));
const [origin] = unwitnessed.verifierKey.split('+');
await run(tool('witnessctl'), ['add-log', '-db', db, '-origin', origin]);
await run(tool('witnessctl'), ['add-key', '-db', db, '-origin', origin, '-key', unwitnessed.verifierKey]);

const probe = createServer().listen(0, '127.0.0.1');
await once(probe, 'listening');
const address = `127.0.0.1:${probe.address().port}`;
await once(probe.close(), 'close');
const witness = launch(tool('litewitness'), [
  '-db',
  db,
  '-name',
  'witness.example',
  '-ssh-agent',
  socket,
  '-key',
  fingerprint,
  '-listen',
  address,
]);
const [, witnessKey] = await witness.printed(/vkey="?([^"\s]+)[^]*listening/);
const link = await relay(`http://${address}`);

const LEDGER_WITNESSES = `${witnessKey} ${link.url}`;
let ledger = await serve({ ...unwitnessed.env, LEDGER_WITNESSES });
async function verify(text, key = witnessKey) {
  const { code, stdout } = await cli([
    'verify',
    tempFile(text),
    '--key',
    ledger.verifierKey,
    '--witness',
    key,
    '--json',
  ]);
  return { code, ...JSON.parse(stdout) };
}
const MISSING = { code: 1, error: { code: 'WITNESS_MISSING' } };

test('checkpoints are cosigned in the background', async () => {
  await ledger.client.record(await act(cast.child, cast.sub));
  await eventually(async () => {
    const { note } = await ledger.client.checkpoint();
    expect(await cosignedAt(note, parseWitnessKey(witnessKey), verifySignature)).toBeDefined();
  });
});

test('under load the newest cosigned checkpoint can be fetched, and on an idle log its cosignature is renewed', async () => {
  const newest = async () => {
    const { text } = await ledger.http('/log/cosigned-checkpoint', { token: '' });
    const { size } = await openCheckpoint(text, ledger.client.trust.keys, verifySignature);
    return { size, at: (await cosignedAt(text, parseWitnessKey(witnessKey), verifySignature)).getTime() };
  };
  const { size } = await eventually(newest);
  const load = keepWriting([ledger], cast);
  for (let i = 0; i < 50; i++) expect((await newest()).size).toBeGreaterThanOrEqual(size);
  await eventually(async () => expect((await newest()).size).toBeGreaterThan(size));
  await load.stop();

  await eventually(async () => expect((await newest()).size).toBe(await ledger.size()));
  const idle = await newest();
  await eventually(async () => expect((await newest()).at).toBeGreaterThan(idle.at));
  // It is kept in the state, so it outlives the process and needs no witness to be up.
  const alone = await serve({ ...ledger.env, LEDGER_WITNESSES: '' });
  expect((await alone.http('/log/cosigned-checkpoint')).text).toContain('witness.example');
  await alone.stop();
});

test('a bundle exported after a restart, and under load, carries the cosignature that verify demands', async () => {
  await ledger.stop();
  ledger = await serve(ledger.env);
  const load = keepWriting([ledger], cast);
  await eventually(() => expect(load.acknowledged.length).toBeGreaterThan(30));
  const text = await ledger.bundle().finally(() => load.stop());
  expect(await verify(text)).toMatchObject({
    code: 0,
    summary: { witnesses: [{ name: 'witness.example' }] },
  });
  expect(await verify(text, verifierKey('witness.example', keyPair().publicKey, 4).text)).toMatchObject(
    MISSING,
  );
  expect(await verify(bare)).toMatchObject(MISSING);
});

test('a silent witness holds up no write', async () => {
  link.stall();
  await ledger.client.record(await act(cast.child, cast.sub));
  expect(await verify(await ledger.bundle())).toMatchObject(MISSING);
  link.mend();
  await eventually(async () => expect((await verify(await ledger.bundle())).code).toBe(0));
});

test('a fork gets no cosignature, and the ledger logs why', async () => {
  const twin = await serve({ LEDGER_DATA_DIR: twinDir, LEDGER_WITNESSES });
  await twin.printed(/the log has lost entries/);
  await twin.load(
    {},
    ...(await Promise.all(Array.from({ length: await ledger.size() }, () => act(cast.root, cast.agent)))),
  );
  expect(await verify(await twin.bundle({ id: cast.root.id }))).toMatchObject(MISSING);
  await twin.printed(/it has seen another history/);
});

test("a witness cosigns throughout a rotation, which does not end before the witness has the ledger's new key", async () => {
  const config = loadConfig(ledger.env);
  const witnessctl = (verb, key) =>
    run(tool('witnessctl'), [verb, '-db', db, '-origin', origin, '-key', key]);
  const expectCosigned = async () => expect((await verify(await ledger.bundle())).code).toBe(0);

  const { from, to } = await rotateKey(config, keyPair());
  await expectCosigned();
  await expect(finishKeyRotation(config)).rejects.toThrow(
    /witness.example \(it answered 403: it has not been given the key/,
  );
  await witnessctl('add-key', to);
  expect((await cli(['rotate-key', '--finish'], { env: ledger.env })).stdout).toContain(
    '1 witness accepted it.',
  );
  await witnessctl('del-key', from);
  await expectCosigned();
  // The witness now turns away whoever has only the old key.
  await (await serve({ LEDGER_DATA_DIR: twinDir, LEDGER_WITNESSES })).printed(/it answered 403/);
});

loadTest(
  'restore keeps the origin only for a backup that contains what the witness has cosigned',
  async () => {
    const restore = async (folder, env = { LEDGER_WITNESSES }) => {
      const { code, stdout } = await cli(['restore', folder, '--data', tempDir(), '--json'], { env });
      return { code, ...JSON.parse(stdout) };
    };
    const backUp = async () => {
      const folder = tempDir();
      expect(await cli(['backup', folder], { env: ledger.env })).toMatchObject({ code: 0 });
      return folder;
    };
    const { size } = (await verify(await ledger.bundle())).summary;
    const level = await backUp();
    expect(await restore(level)).toMatchObject({ code: 0, origin, sightings: [{ size, reached: true }] });

    await ledger.stop();
    ledger = await serve(unwitnessed.env);
    await ledger.client.record(await act(cast.child, cast.sub));
    expect(await restore(await backUp())).toMatchObject({
      code: 0,
      origin,
      size: size + 1,
      sightings: [{ size, reached: true }],
    });
    expect(await restore(level)).toMatchObject({ code: 3, sightings: [{ size: size + 1, reached: false }] });

    link.stall();
    expect(await restore(level)).toMatchObject({ code: 1, error: { code: 'WITNESS_FAILED' } });
  },
);

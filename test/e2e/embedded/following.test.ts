import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { LedgerClient, RevocationMirror } from '#client';
import { signLedgerCheckpoint, signRotationStep } from '#evidence';
import { keyPair } from '#key-pair';
import { finishKeyRotation, rotateKey } from '#ledger';
import { staple } from '#receiver';
import { parseVerifierKey } from '#tlog';
import { sampleProposal, startService } from '../../support/approvals.js';
import { decide, fromNow, HOUR, revoke } from '../../support/cast.js';
import { signed, textOf } from '../../support/forge.js';
import { shopOn } from '../../support/gateway.js';
import { start } from '../../support/in-process.js';
import { ADMIN, linesOf, newPlace } from '../../support/ledger.js';
import { lyingRelay } from '../../support/lying-relay.js';
import { atEnd, cli, eventually, launch, ROOT, tempDir, tempFile } from '../../support/processes.js';
import { loadTest } from '../../support/quick.js';
import { newStorePlace, openStore, RAN, shop } from '../../support/receiver.js';
import { keysIn, nameOf } from '../../support/rotation.js';
import { both, headOf, newSigner, signedAgain } from '../../support/rotating-log.js';

// Everything here is pinned on the ledger's first key, and lives through one rotation. A thief then turns up with that key.

const ledger = await start(await newPlace());
const { url, verifierKey: OLD } = ledger;
const stolen = { key: parseVerifierKey(OLD), sign: keysIn(ledger.config.dataDir)[0].sign };
const newKey = keyPair();
const NEW = nameOf(newKey, ledger);
const short = (key) => key.split('+', 2).join('+');
const codeOf = (work) => work.then(() => 'accepted').catch(({ code }) => code);

const place = await newStorePlace();
const airline = await shop(ledger, await openStore(place));
const mirror = new RevocationMirror({
  url,
  token: ADMIN,
  verifierKey: OLD,
  onError: (error) => airline.errors.push(error.code),
}).start();
atEnd(() => mirror.stop());
await mirror.ready();
const receivers = [airline.open(), airline.open({ revocation: { mirror } })];
const approvals = await startService({ ledger });
const [agent, person] = [await approvals.agent('asker'), await approvals.person('carol')];
const gateways = await shopOn(ledger);
const config = await gateways.configure({ revocation: 'mirror' });
const gateway = await gateways.start(config);
const grant = await gateways.grant();

const state = join(tempDir(), 'monitor.json');
const monitor = (key = OLD, at = url, file = state) =>
  cli(['monitor', '--url', at, '--key', key, '--state', file]);
const verify = (text, key, ...more) => cli(['verify', tempFile(text), '--key', key, ...more]);

async function expectAllToWork() {
  expect(await ledger.statusOf(airline.root)).toBe('NOT_REVOKED');
  for (const { say } of receivers) expect(await say(await airline.order())).toBe(RAN);
  const { id } = await agent.approvals.propose(sampleProposal(person));
  expect(await person.inbox.approve(id, await person.shown(id))).toMatchObject({ state: 'APPROVED' });
  const calls = gateways.api.requests.length;
  expect((await gateway.send(await grant.order(30))).status).toBe(200);
  expect(gateways.api.requests).toHaveLength(calls + 1);
  expect(airline.errors).toEqual([]);
}

let oldBundle, oldStatus, steps;

test('clients, mirrors, kits and services work before, during and after a rotation', async () => {
  const closures = new Set();
  const watch = setInterval(() => closures.add(mirror.closure), 1);
  atEnd(() => clearInterval(watch));
  await expectAllToWork();
  [oldBundle, oldStatus] = [await ledger.bundle(), await ledger.client.status(airline.child.id)];
  expect(await monitor()).toMatchObject({ code: 0 });

  await rotateKey(ledger.config, newKey);
  await expectAllToWork();
  const early = new LedgerClient({ url, token: ADMIN, verifierKey: NEW });
  expect((await early.status(airline.root.id)).status).toBe('NOT_REVOKED');

  await finishKeyRotation(ledger.config);
  await expectAllToWork();
  steps = (await ledger.http('/log/rotations')).json.rotations;
  await eventually(() => expect(mirror.trust.follower.history.steps).toEqual(steps));
  clearInterval(watch);
  expect([...closures]).toEqual([undefined]);

  const decision = await decide(airline.alice);
  await ledger.load({ chain: [decision] }, await revoke(decision, airline.alice));
  await eventually(() => expect(mirror.check({ decision, mandates: [] }).status).toBe('REVOKED'));
});

test('a client asks for the rotations once, and never if it meets no other key', async () => {
  const relay = await lyingRelay(url);
  for (const [verifierKey, asked] of [
    [OLD, 1],
    [NEW, 0],
  ]) {
    const client = new LedgerClient({ url: relay.reset().url, token: ADMIN, verifierKey });
    for (const { id } of airline.chain) await client.status(id);
    expect(relay.requests.filter(({ url }) => url === '/log/rotations')).toHaveLength(asked);
  }
});

test('the monitor and verify follow from the old key, and say so', async () => {
  expect(await monitor()).toMatchObject({
    code: 0,
    stdout: expect.stringContaining(`signed by ${NEW}, followed`),
  });
  expect(JSON.parse(readFileSync(state, 'utf8')).rotations).toEqual(steps);
  expect(await verify(await ledger.bundle({ decision: airline.decision.id }), OLD)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining(`signed by ${short(NEW)}, followed from your key ${short(OLD)}`),
  });
  expect(await verify(oldBundle, OLD, '--rotations', state)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining(`ended at ${steps[1].asOf}`),
  });
});

describe('the thief of the old key', () => {
  /** Says NOT_REVOKED, dated as it suits a thief. */
  const forgeStatus = ({ nextProof, ...status }) =>
    signed(
      { ...status, status: 'NOT_REVOKED', size: 1, asOf: oldStatus.asOf, expiresAt: fromNow(HOUR) },
      stolen,
    );

  /** Stands in for the ledger, signs its answers with the old key, and hides the rotation. */
  async function impostor(rotations = [], by = stolen) {
    const relay = await lyingRelay(url);
    const resign = async (note) => (await signLedgerCheckpoint(headOf(note), by)).note;
    relay.alter = async (answer, path) => {
      if (path === '/log/rotations') return { rotations };
      if (path === '/v1/status') return { items: await Promise.all(answer.items.map(forgeStatus)) };
      return answer.checkpoint ? { ...answer, checkpoint: await resign(answer.checkpoint) } : answer;
    };
    relay.intercept = async ({ url: path, forward }, response) =>
      path === '/log/checkpoint' && response.end(await resign(await (await forward()).text()));
    return relay;
  }

  test('fools a new client with the old pin, but none that remembers the end or has the new pin', async () => {
    const relay = await impostor();
    const answers = (options) => {
      const client = new LedgerClient({ url: relay.url, token: ADMIN, verifierKey: OLD, ...options });
      return Promise.all(
        [client.status(airline.root.id), client.record(airline.root), client.checkpoint()].map(codeOf),
      );
    };
    expect(await answers()).toEqual(['accepted', 'accepted', 'accepted']);
    const { rotations } = await openStore(place);
    expect(new Set(await answers({ rotations }))).toEqual(new Set(['LEDGER_KEY_ENDED']));
    expect(await answers({ verifierKey: NEW })).toEqual([
      'STATEMENT_KEY_UNKNOWN',
      'NOTE_KEY_UNKNOWN',
      'NOTE_KEY_UNKNOWN',
    ]);
  });

  test('cannot staple a status for a receiver that has restarted, even one that is cut off from the rotations', async () => {
    const relay = await lyingRelay(url);
    relay.alter = (answer, path) => (path === '/log/rotations' ? { rotations: [] } : answer);
    const { say } = airline.open({
      store: await openStore(place),
      reach: { url: relay.url },
      revocation: { stapledMaxAgeMs: HOUR },
    });
    const withStatus = async (status) =>
      say(await airline.order(), undefined, { status: staple(await status) });
    expect(await withStatus(forgeStatus(oldStatus))).toContain('DENY STATUS_PROOF_INVALID');
    expect(await withStatus(ledger.client.status(airline.child.id))).toBe(RAN);
  });

  test('cannot prove anything to approvals after its restart, and the gateway has stored the end too', async () => {
    const relay = await impostor();
    await approvals.close();
    expect(await codeOf(approvals.another({ url: relay.url }))).toBe('LEDGER_KEY_ENDED');
    const store = await openStore(join(config, '../gateway.db'));
    expect(await store.rotations.load()).toEqual(expect.arrayContaining(steps));
  });

  loadTest('is refused by the commands that keep a file of rotations', async () => {
    const env = { LEDGER_ROTATIONS_FILE: join(tempDir(), 'rotations.json'), LEDGER_VERIFIER_KEY: OLD };
    const status = (more) => ledger.cli(['status', airline.root.id], { env: { ...env, ...more } });
    expect(await status()).toMatchObject({ code: 0 });
    const ended = expect.stringContaining('LEDGER_KEY_ENDED');
    expect(await status({ LEDGER_URL: (await impostor()).url })).toMatchObject({ code: 1, stderr: ended });

    const lines = linesOf(await ledger.bundle({ decision: airline.decision.id }));
    const { query, asOf } = lines.pop();
    const forged = await textOf(await signedAgain({ lines, about: { query, asOf } }, stolen), stolen);
    expect(await verify(forged, OLD, '--rotations', env.LEDGER_ROTATIONS_FILE)).toMatchObject({
      code: 1,
      stdout: ended,
    });
  });

  test('is reported as a fork by the monitor, until the pin is replaced', async () => {
    const thief = newSigner(stolen.key.name);
    const rival = await signRotationStep(
      'handover',
      await ledger.client.checkpoint(),
      both(stolen, thief),
      new Date(),
    );
    const relay = await impostor([rival], thief);
    const forked = { code: 1, stderr: expect.stringContaining('ROTATION_FORKED') };
    expect(await monitor(OLD, relay.url)).toMatchObject(forked);
    expect(JSON.parse(readFileSync(`${state}.conflict-rotation.json`, 'utf8')).rotations).toEqual([
      steps[0],
      rival,
    ]);
    expect(await monitor(OLD)).toMatchObject(forked);
    expect(await monitor(NEW)).toMatchObject({ code: 0 });
  });
});

loadTest(
  'the verifier in one file checks an old bundle with the new key, against the whole log',
  async () => {
    const args = [join(ROOT, 'dist/verifier/hacp-verify.mjs'), 'verify', tempFile(oldBundle), '--key', NEW];
    const run = (more, options) => launch(process.execPath, [...args, ...more], options).done;
    expect(await run([])).toMatchObject({ code: 1, stdout: expect.stringContaining('NOTE_KEY_UNKNOWN') });
    expect(await run(['--against', '-'], { input: await ledger.bundle() })).toMatchObject({
      code: 0,
      stdout: expect.stringContaining(`proved to be in the log that ${short(NEW)} signed`),
    });
  },
);

loadTest('a monitor that last ran before the rotation keeps its state under the new key', async () => {
  const file = tempFile(JSON.stringify({ checkpoint: linesOf(oldBundle)[0].checkpoint }));
  expect(await monitor(NEW, url, file)).toMatchObject({ code: 0 });
});

loadTest.each([
  ['another JSON file', '{"name":"x"}', 'neither'],
  ['a cut file', '{"rotations":[', 'JSON'],
  ['a changed step', () => JSON.stringify({ rotations: [{ ...steps[1], size: 9999 }] }), 'signature'],
])('%s as --rotations is a wrong call, and stays as it is', async (_, content, why) => {
  const text = typeof content === 'string' ? content : content();
  const file = tempFile(text);
  expect(await verify(oldBundle, OLD, '--rotations', file)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(why),
  });
  expect(readFileSync(file, 'utf8')).toBe(text);
});

loadTest('a file of rotations that cannot be written is a wrong call, and gives no verdict', async () => {
  const run = await verify(
    await ledger.bundle(),
    OLD,
    '--rotations',
    join(tempDir(), 'missing/rotations.json'),
  );
  expect(run).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining('cannot write') });
});

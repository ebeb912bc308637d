import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { toBase64 } from '#bytes';
import { RevocationMirror } from '#client';
import { keyPair } from '#key-pair';
import { finishKeyRotation, loadConfig, rotateKey } from '#ledger';
import { contentOf } from '#rules';
import { run } from '#sql';
import { Stores } from '#storage';
import { openCore, submissionOf } from '../../apps/ledger/src/core/index.js';
import { RoomRequest } from '../../apps/ledger/src/core/sequence/room.js';
import { Sequencer } from '../../apps/ledger/src/core/sequence/sequencer.js';
import { CheckpointStore } from '../../apps/ledger/src/core/sign/checkpoint-store.js';
import { KeyUpkeep } from '../../apps/ledger/src/core/sign/key-upkeep.js';
import { LISTEN_MS } from '../../apps/ledger/src/core/sign/roll-call.js';
import { revoke, story } from '../support/cast.js';
import { start } from '../support/in-process.js';
import { linesOf, newPlace, serve } from '../support/ledger.js';
import { keepWriting } from '../support/load.js';
import { atEnd, eventually, tempFile } from '../support/processes.js';
import { loadTest, slowTest } from '../support/quick.js';
import { clockOff, expectSignedBy, keysIn, metric, nameOf, pemOf, signersOf } from '../support/rotation.js';

const cast = await story();
const { id } = cast.child;
const STATUS = `/v1/status/${encodeURIComponent(id)}`;

/** A replica with no server, which neither hears roll calls nor moves unless it is asked. */
async function unlisted(config, options) {
  const stores = await Stores.open(config);
  const core = await openCore(stores, config, { ...options, projects: false });
  atEnd(() => core.stop().then(() => stores.close()));
  return core.ledger;
}

async function loaded(env) {
  const ledger = await start({ ...(await newPlace()), ...env });
  await ledger.load(cast);
  await ledger.close();
  return ledger;
}

slowTest('a replica with a slow clock does not skip a step that has no checkpoint yet', async () => {
  const { config, verifierKey } = await loaded();
  const next = keyPair();
  const keys = [verifierKey, nameOf(next, { verifierKey })];
  // By its clock, every batch is young enough to be still in flight.
  const lagging = await unlisted(config, { clock: clockOff(-3_600_000) });
  const signers = async () =>
    signersOf(await lagging.read((view) => lagging.sign(view).freshness(), { forStatus: true }), keys);

  async function withoutCheckpoint(step) {
    const { extend } = CheckpointStore.prototype;
    CheckpointStore.prototype.extend = () => Promise.reject(new Error('the state is down'));
    await expect(step().finally(() => (CheckpointStore.prototype.extend = extend))).rejects.toThrow(
      'is down',
    );
  }
  expect(await signers()).toEqual([keys[0]]);
  await withoutCheckpoint(() => rotateKey(config, next));
  expect(await signers()).toEqual(keys);
  await withoutCheckpoint(() => finishKeyRotation(config));
  expect(await signers()).toEqual([keys[1]]);
});

slowTest(
  'an export that a whole rotation overtakes is signed as it began, for a size and time before the end',
  async () => {
    const { config, verifierKey } = await loaded();
    const next = keyPair();
    const ledger = await unlisted(config);
    const view = await ledger.read((view) => view);
    async function* lines() {
      await rotateKey(config, next);
      await finishKeyRotation(config);
      await ledger.read(() => undefined);
      yield await ledger.sign(view).statuses([{ objectRef: id, status: 'UNKNOWN' }]);
    }
    let text = '';
    for await (const part of ledger.sign(view).bundle(lines(), {})) text += part;

    const [, end] = ledger.keys.rotations;
    expect(linesOf(text).map(({ type }) => type)).toEqual(['status', 'bundle']);
    for (const statement of linesOf(text)) {
      expect(await signersOf(statement, [verifierKey, end.to])).toEqual([verifierKey]);
      expect(statement.asOf <= end.asOf).toBe(true);
    }
    expect(view.snapshot.size).toBeLessThanOrEqual(end.size);
  },
);

slowTest(
  'a replica that was missed and lacks the new key signs nothing, says why, and recovers by itself',
  async () => {
    const [old, next] = [keyPair(), keyPair()];
    const place = await newPlace();
    const file = tempFile(pemOf(old));
    const { start: enrol } = KeyUpkeep.prototype;
    KeyUpkeep.prototype.start = async () => undefined;
    const missed = await start({ ...place, LEDGER_SIGNING_KEY_FILE: file });
    KeyUpkeep.prototype.start = enrol;
    await missed.load(cast);
    const config = { ...missed.config, signingKeyFile: pemOf(old, next), signingKeyFilePath: undefined };

    async function expectClosed() {
      const problem = { code: 'SIGNING_KEY_MISSING', detail: expect.stringContaining(nameOf(next, missed)) };
      for (const path of [STATUS, '/log/checkpoint', '/v1/feed', '/v1/bundles', '/readyz'])
        expect(await missed.http(path)).toMatchObject({ status: 503, json: problem });
      expect(await missed.post(await revoke(cast.child, cast.agent))).toMatchObject({
        status: 503,
        json: problem,
      });
      expect(await metric(missed, 'signing_keys_missing')).toBe(1);
    }
    await rotateKey(config, next);
    await expectClosed();
    await finishKeyRotation(config);
    await expectClosed();

    writeFileSync(file, pemOf(next));
    await eventually(() => expectSignedBy(missed, [nameOf(next, missed)], id));
    expect(await metric(missed, 'signing_keys_missing')).toBe(0);
    expect(await missed.statusOf(cast.child)).toBe('NOT_REVOKED');
  },
);

test('while writes are held back for another writer, an urgent one still goes in', async () => {
  const answers = [];
  const head = { latest: () => Promise.reject(new Error('a batch began')), distrust: () => undefined };
  const sequencer = new Sequencer(head, { maxAppendBytes: Infinity }, undefined, new RoomRequest());
  const submit = (name, urgent) =>
    sequencer.submit(submissionOf(contentOf(cast.root), 'test'), urgent).catch(() => answers.push(name));
  await submit('free', false);
  sequencer.hold(3_600_000);
  const held = submit('held', false);
  await sleep(100);
  expect(answers).toEqual(['free']);
  await Promise.all([held, submit('urgent', true)]);
  expect(answers).toEqual(['free', 'urgent', 'held']);
  await sequencer.stop();
});

/** Has every replica in this process give this answer to a roll call, while `work` runs. */
async function answering(answer, work) {
  const { answer: own } = KeyUpkeep.prototype;
  KeyUpkeep.prototype.answer = async function () {
    return { now: Date.now(), keys: await answer(this.parts) };
  };
  await work().finally(() => (KeyUpkeep.prototype.answer = own));
}

const publicOf = (keys) => keys.map(({ publicKey }) => toBase64(publicKey));

slowTest('a command that has lost its turn keeps the new key, which another may have logged', async () => {
  const { config } = await start(await newPlace());
  const next = keyPair();
  const takeTurn = ({ state }) => run(state, "delete from leases where name = 'rotate-key'").then(() => []);
  await answering(takeTurn, () => expect(rotateKey(config, next)).rejects.toThrow('lacks the new key'));
  expect(publicOf(keysIn(config.dataDir))).toContain(toBase64(next.publicKey));
});

slowTest('a replica that gets the new key only after the end still deletes the old one', async () => {
  const late = await start(await newPlace());
  const { dataDir } = late.config;
  const [[old], next] = [keysIn(dataDir), keyPair()];
  const config = { ...late.config, signingKeyFile: pemOf(old, next) };
  await answering(
    () => publicOf([old, next]),
    () => rotateKey(config, next).then(() => finishKeyRotation(config)),
  );
  expect((await late.http(STATUS)).status).toBe(503);
  await sleep(2 * LISTEN_MS);

  writeFileSync(join(dataDir, 'signing-key-0123456789abcdef.pem'), pemOf(next));
  await eventually(async () => {
    expect((await late.http(STATUS)).status).toBe(200);
    expect(publicOf(keysIn(dataDir))).toEqual(publicOf([next]));
  });
});

loadTest('three rotations under load cost no request, and a mirror on the first key stays open', async () => {
  const place = await newPlace();
  const replicas = [await serve(place), await serve(place)];
  const [a, b] = replicas;
  await a.load(cast);
  const config = loadConfig(place);
  const killed = await serve(place);
  await killed.stop('SIGKILL');

  const mirror = new RevocationMirror({
    verifierKey: a.verifierKey,
    url: b.url,
    token: await a.token(['feed']),
  });
  atEnd(() => mirror.stop());
  await mirror.start().ready();
  const held = { decision: cast.decision, mandates: [cast.root, cast.child] };
  const statements = [];
  let isAsking = true;
  const asking = replicas.map(async (replica) => {
    while (isAsking) {
      statements.push(await replica.client.status(id));
      expect(mirror.check(held).status).toBe('NOT_REVOKED');
      await sleep(5);
    }
  });
  const load = keepWriting(replicas, cast, 2);
  const keys = [a.verifierKey];
  try {
    for (let round = 0; round < 3; round++) {
      const { to, silent } = await rotateKey(config, keyPair());
      expect(silent.map((name) => name.split(' ')[0])).toEqual(round === 0 ? [killed.url] : []);
      keys.push(to);
      await finishKeyRotation(config);
    }
  } finally {
    isAsking = false;
    await Promise.all([load.stop(), ...asking]);
  }

  const bundle = await b.bundle();
  expect(await a.verify(bundle)).toMatchObject({ passed: true, summary: { wholeLog: true } });
  const steps = linesOf(bundle).filter(({ leaf }) => leaf?.kind === 'ledger-key');
  const expectedAt = (size) => {
    const taken = steps.filter(({ index }) => index < size).length;
    return keys.slice(taken >> 1, (taken >> 1) + 1 + (taken % 2));
  };
  for (const statement of statements) {
    const signers = await signersOf(statement, keys);
    expect(signers).toEqual(expectedAt(statement.size));
    const end = steps.find(({ body: { record } }) => record.step === 'end' && record.from === signers.at(-1));
    if (end) expect(statement.asOf <= end.body.record.asOf).toBe(true);
  }
  for (const checkpoint of new Set(load.acknowledged.flatMap(({ checkpoint }) => checkpoint ?? [])))
    expect(await signersOf(checkpoint, keys)).toEqual(expectedAt(Number(checkpoint.split('\n')[1])));
  for (const replica of replicas)
    expect((await replica.http('/metrics')).text).not.toMatch(/refusals_total\{/);
});

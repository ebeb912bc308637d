import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { keyPair } from '#key-pair';
import { finishKeyRotation, fsck, rebuild, rotateKey } from '#ledger';
import { Stores } from '#storage';
import { act, story } from '../support/cast.js';
import { start } from '../support/in-process.js';
import { linesOf, newPlace } from '../support/ledger.js';
import { eventually, tempDir, tempFile } from '../support/processes.js';
import { loadTest, slowTest } from '../support/quick.js';
import { clockOff, expectSignedBy, keysIn, metric, nameOf, pemOf, signersOf } from '../support/rotation.js';

const cast = await story();
const { id } = cast.child;
const refusal = (why) => ({ code: 'ROTATION_REFUSED', message: expect.stringMatching(why) });
const sizeOf = async ({ stores }) => (await stores.events.head()).size;
const rotationsOf = async (ledger) => (await ledger.http('/log/rotations', { token: '' })).json.rotations;

describe('two replicas that share a data folder', () => {
  const [second, third] = [keyPair(), keyPair()];
  let place, a, b, first, keys, folder;
  const heldKeys = () => keysIn(folder).map((key) => nameOf(key, a));

  beforeAll(async () => {
    place = await newPlace();
    folder = place.LEDGER_DATA_DIR;
    a = await start(place);
    b = await start(place, { clock: clockOff(20_000) });
    await a.load(cast);
    [first] = keysIn(folder);
    keys = [first, second, third].map((key) => nameOf(key, a));
  });

  test('before any rotation nothing new is written, and there is nothing to finish', async () => {
    const size = await sizeOf(a);
    await expect(finishKeyRotation(a.config)).rejects.toMatchObject(refusal(/no rotation has begun/));
    await expect(rotateKey(a.config, first)).rejects.toMatchObject(
      refusal(/the key that the ledger has now/),
    );
    expect([await sizeOf(a), heldKeys(), await rotationsOf(b)]).toEqual([size, [keys[0]], []]);
    const written = [
      Buffer.from((await a.stores.events.head()).last).toString(),
      (await b.http('/v1/feed')).text,
      await b.bundle(),
    ];
    expect(written.join()).not.toMatch(/ledgerKey|rotations|nextProof/);
  });

  test('of two operators who race, one hands over and the other leaves no key behind', async () => {
    const rival = keyPair();
    const size = await sizeOf(a);
    const winning = rotateKey(a.config, second);
    await eventually(() => expect(heldKeys()).toHaveLength(2));
    await expect(rotateKey(a.config, rival)).rejects.toMatchObject(refusal(/is not finished/));
    expect(await winning).toMatchObject({
      from: keys[0],
      to: keys[1],
      index: size,
      created: true,
      silent: [],
    });
    expect((await winning).replicas.map((name) => name.split(' ')[0]).sort()).toEqual([a.url, b.url].sort());
    expect(await rotateKey(a.config, second)).toMatchObject({ index: size, created: false });
    expect([await sizeOf(a), heldKeys().sort()]).toEqual([size + 1, keys.slice(0, 2).sort()]);
  });

  test('in the overlap both keys sign, and the ledger says so', async () => {
    for (const replica of [a, b]) {
      expect((await replica.http('/.well-known/hacp-ledger.json')).json).toMatchObject({
        verifierKey: keys[0],
        nextVerifierKey: keys[1],
      });
      await expectSignedBy(replica, keys.slice(0, 2), id);
      expect(await metric(replica, 'key_rotation_open')).toBe(1);
    }
    expect(await metric(b, 'key_rotation_age_seconds')).toBeGreaterThan(0);
    const rotations = await rotationsOf(b);
    expect(rotations).toMatchObject([{ step: 'handover', from: keys[0], to: keys[1] }]);
    expect((await a.http('/v1/feed')).json.freshness.rotations).toEqual(rotations);
  });

  test('every bundle lists the steps, and only that of the whole log holds their entries', async () => {
    const limited = await a.token(['reader'], [cast.alice.id]);
    const bundles = [a.bundle(), a.bundle({ from: '2000-01-01T00:00:00Z' }), a.bundle({}, limited)];
    const shown = (await Promise.all(bundles))
      .map(linesOf)
      .map((lines) => [
        lines[0].rotations.length,
        lines.filter(({ leaf }) => leaf?.kind === 'ledger-key').length,
      ]);
    expect(shown).toEqual([
      [1, 1],
      [1, 0],
      [1, 0],
    ]);
  });

  test('after the end the new key signs alone, and the old one is deleted', async () => {
    const { json: last } = await b.http(`/v1/status/${encodeURIComponent(id)}`);
    const stream = await fetch(`${b.url}/v1/feed/stream`, {
      headers: { authorization: `Bearer ${await a.token(['feed'])}` },
    });
    expect(await finishKeyRotation(a.config)).toMatchObject({ to: keys[1], oldKeyIn: undefined });
    expect(heldKeys()).toEqual([keys[1]]);
    let events = '';
    for await (const chunk of stream.body) if ((events += Buffer.from(chunk)).includes('"step":"end"')) break;

    for (const replica of [a, b]) {
      await expectSignedBy(replica, [keys[1]], id);
      expect(await metric(replica, 'key_rotation_open')).toBe(0);
    }
    // This replica's clock is ahead, and what it signed before the end must not look as if it came after.
    expect((await rotationsOf(a))[1].asOf >= last.asOf).toBe(true);
    const { json: about } = await b.http('/.well-known/hacp-ledger.json');
    expect([about.verifierKey, about.nextVerifierKey, about.formerVerifierKeys]).toEqual([
      keys[1],
      undefined,
      [keys[0]],
    ]);
  });

  test('the end cannot be repeated, and the old key never comes back', async () => {
    const size = await sizeOf(a);
    await expect(finishKeyRotation(a.config)).rejects.toMatchObject(
      refusal(/ended at entry \d+, so there is none/),
    );
    await expect(rotateKey(a.config, first)).rejects.toMatchObject(refusal(/used that key before/));
    expect([await sizeOf(a), heldKeys()]).toEqual([size, [keys[1]]]);
    await expect(start({ ...place, LEDGER_SIGNING_KEY_FILE: tempFile(pemOf(first)) })).rejects.toThrow(
      `this log's key has been changed to ${keys[1]}`,
    );
  });

  test('a second rotation, with no replica running, leaves a log whose checkpoints follow from it', async () => {
    await a.post(await act(cast.child, cast.sub));
    await Promise.all([a.close(), b.close()]);
    expect(await rotateKey(a.config, third)).toMatchObject({ replicas: [], silent: [] });
    await finishKeyRotation(a.config);
    const { note } = await rebuild(a.config);
    await fsck(a.config);
    const again = await start(place);
    expect([again.verifierKey, heldKeys()]).toEqual([keys[2], [keys[2]]]);
    expect((await again.http('/log/checkpoint')).text).toBe(note);
    await expectSignedBy(again, [keys[2]], id);

    const steps = linesOf(await again.bundle()).filter(({ leaf }) => leaf?.kind === 'ledger-key');
    const expected = [[0], [0, 1], [1], [1, 2], [2]].map((some) => some.map((i) => keys[i]));
    for (const { size, checkpoint } of (await again.http('/v1/checkpoints?limit=100')).json.items)
      expect(await signersOf(checkpoint, keys)).toEqual(
        expected[steps.filter(({ index }) => index < size).length],
      );
  });
});

slowTest(
  'with key files, rotate-key names each replica that could not sign, and changes nothing',
  async () => {
    const [old, next] = [keyPair(), keyPair()];
    const place = await newPlace();
    const files = [tempFile(pemOf(old)), tempFile(pemOf(old))];
    const a = await start({ ...place, LEDGER_SIGNING_KEY_FILE: files[0] });
    const b = await start({ ...place, LEDGER_SIGNING_KEY_FILE: files[1] });
    const expectRefused = (why) => expect(rotateKey(a.config, next)).rejects.toMatchObject(refusal(why));

    await expectRefused(/LEDGER_SIGNING_KEY_FILE must give the new key/);
    writeFileSync(files[0], pemOf(old, next));
    await expectRefused(new RegExp(`folder: ${b.url} \\(process \\d+ on [^;]+ lacks the new key$`));
    writeFileSync(files[1], pemOf(next));
    await expectRefused(/can no longer load the old key/);
    writeFileSync(files[1], 'not a key');
    await expectRefused(/cannot load its keys/);
    expect([await sizeOf(a), keysIn(place.LEDGER_DATA_DIR)]).toEqual([1, []]);

    writeFileSync(files[1], pemOf(next, old));
    await rotateKey(a.config, next);
    expect(await finishKeyRotation(a.config)).toMatchObject({ oldKeyIn: 'LEDGER_SIGNING_KEY_FILE' });
    await expectSignedBy(b, [nameOf(next, a)], id);
  },
);

loadTest(
  'a clock that is far off stops a rotation, and the key that was put ready is taken back',
  async () => {
    const ledger = await start(await newPlace());
    for (const ms of [-120_000, 120_000])
      await expect(rotateKey(ledger.config, keyPair(), { clock: clockOff(ms) })).rejects.toMatchObject(
        refusal(`clock differs by over 60 s from that of ${ledger.url}`),
      );
    expect([await sizeOf(ledger), keysIn(ledger.config.dataDir).length]).toEqual([1, 1]);
  },
);

loadTest(
  'a replica with a data folder of its own, and one with a key command, take the new key with no restart',
  async () => {
    const place = await newPlace();
    const a = await start(place);
    const [[old], next] = [keysIn(place.LEDGER_DATA_DIR), keyPair()];
    const [folder, file] = [tempDir(), tempFile(pemOf(old))];
    writeFileSync(join(folder, 'signing-key.pem'), pemOf(old));
    const shared = await Stores.open(a.config);
    const b = await start(
      { ...place, LEDGER_DATA_DIR: folder },
      { wrap: (own) => (void own.close(), shared) },
    );
    const c = await start({ ...place, LEDGER_SIGNING_KEY_COMMAND: `cat '${file}'` });

    const { message } = await rotateKey(a.config, next).catch((error) => error);
    expect([a, b, c].map(({ url }) => message.includes(`${url} `))).toEqual([false, true, true]);
    writeFileSync(join(folder, 'signing-key-0123456789abcdef.pem'), pemOf(next));
    writeFileSync(file, pemOf(old, next));
    await rotateKey(a.config, next);
    await finishKeyRotation(a.config);
    for (const replica of [b, c]) await expectSignedBy(replica, [nameOf(next, a)], id);
    await eventually(() => expect(keysIn(folder).map((key) => nameOf(key, a))).toEqual([nameOf(next, a)]));
  },
);

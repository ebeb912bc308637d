import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { act, fromNow, HOUR, story } from '../support/cast.js';
import { outcome, reservation } from '../support/extensions.js';
import { entryOf, signer, textOf, wholeLog } from '../support/forge.js';
import { ADMIN, serve } from '../support/ledger.js';
import { device, keyChangeEntry, personalKeyEntry } from '../support/personal-keys.js';
import { launch, ROOT, tempDir, tempFile } from '../support/processes.js';
import { keys, line, records } from '../support/vectors.js';
import { IS_QUICK } from '../support/quick.js';
import { python, verifyInPython } from './python.js';

const ledger = await serve();
await ledger.load({ parties: keys, chain: records });

test('a Python program accepts a bundle and a status, and refuses changed ones', async () => {
  const [bundle, status] = [await ledger.bundle(), JSON.stringify(await ledger.client.status(line(5).id))];
  const verify = (...texts) => verifyInPython(ledger.verifierKey, ...texts.map((text) => tempFile(text)));
  expect(await verify(bundle, status)).toMatchObject({ code: 0, stdout: 'accepted 58 REVOKED\n' });
  expect(await verify(bundle.replace('"DENY"', '"ALLOW"'), status)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('does not match its leaf'),
  });
  expect(await verify(bundle, status.replace('"REVOKED"', '"NOT_REVOKED"'))).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('InvalidSignature'),
  });
});

test("it reads a party-limited bundle's cutoffs", async () => {
  const path = (name) => join(ROOT, 'test/vectors/ledger', name);
  const verifierKey = readFileSync(path('verifier-key'), 'utf8').trim();
  expect(await verifyInPython(verifierKey, path('party-limited.ndjson'), path('status.json'))).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/ REVOKED\n2 cutoffs\n$/),
  });
});

test('it reads personal keys, and refuses a forged voucher and a cascade that is left out', async () => {
  const path = (name) => join(ROOT, 'test/vectors/ledger/personal-keys', name);
  const verify = (key, bundle) => verifyInPython(key, bundle, path('status.json'));
  expect(
    await verify(readFileSync(path('verifier-key'), 'utf8').trim(), path('bundle.ndjson')),
  ).toMatchObject({
    code: 0,
    stdout: 'accepted 10 NOT_REVOKED\n',
  });

  const [phone, laptop, thief] = ['phone', 'laptop', 'thief'].map((name) =>
    device('did:web:alice.example', name),
  );
  const { verificationMethod } = phone;
  for (const [rest, why] of [
    [[await personalKeyEntry(laptop, { ...thief, verificationMethod })], 'InvalidSignature'],
    [[await personalKeyEntry(laptop, phone), keyChangeEntry(phone)], 'still stands'],
  ]) {
    const text = await textOf(await wholeLog([await personalKeyEntry(phone), ...rest]));
    expect(await verify(signer.key.text, tempFile(text))).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(why),
    });
  }
});

test('it adds up the totals of the vector, and refuses a passed total and a key that did not stand', async () => {
  const path = (name) => join(ROOT, 'test/vectors/ledger/totals', name);
  const verify = (key, bundle) => verifyInPython(key, bundle, path('status.json'));
  const sums = Object.entries(JSON.parse(readFileSync(path('usage.json'), 'utf8'))).flatMap(
    ([id, { used }]) => [`${id} maxTotalAmount ${Number(used.amount.value)}`, `${id} maxUses ${used.uses}`],
  );
  const { stdout } = await verify(readFileSync(path('verifier-key'), 'utf8').trim(), path('bundle.ndjson'));
  expect(stdout.trimEnd().split('\n')).toEqual(['accepted 26 NOT_REVOKED', ...sums]);

  const { parties, chain, child, sub, airline } = await story({ constraints: { maxUses: 1 } });
  const [first, second] = [await act(child, sub), await act(child, sub)];
  const [failed, ...reserved] = await Promise.all([
    outcome(first, airline, 'FAILED'),
    ...[first, second].map((envelope) => reservation(envelope, airline)),
  ]);
  const retired = {
    kind: 'key-change',
    record: {
      verificationMethod: airline.verificationMethod,
      change: 'retired',
      effectiveAt: fromNow(HOUR),
      reason: 'x',
    },
  };
  for (const [rest, why] of [
    [[...reserved, failed], 'reservations pass the maxUses'],
    [[reserved[0], await outcome(first, sub, 'FAILED'), reserved[1]], 'reservations pass the maxUses'],
    [[retired, entryOf(failed, { recordedAt: fromNow(2 * HOUR) })], 'did not stand'],
  ]) {
    const text = await textOf(await wholeLog([...parties, ...chain, first, second, ...rest]));
    expect(await verify(signer.key.text, tempFile(text))).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(why),
    });
  }
});

test("Go's sumdb packages accept the checkpoints, proofs and tiles", async () => {
  const cast = await story();
  await ledger.load(cast);
  const answers = [];
  for (let round = 0; round < 12; round++) {
    await ledger.load({
      chain: await Promise.all(Array.from({ length: 47 }, () => act(cast.child, cast.sub))),
    });
    answers.push(await ledger.client.record(await act(cast.child, cast.sub)));
  }
  const go = (input) =>
    launch('go', ['run', '.', ledger.url, ledger.verifierKey], {
      cwd: join(ROOT, 'test/outside/go'),
      input: JSON.stringify(input),
    }).done;
  expect(await go(answers)).toMatchObject({ code: 0, stdout: 'accepted 12\n' });
  expect(await go([{ ...answers[0], index: 1 }])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('invalid transparency proof'),
  });
});

test('schemathesis gets no server error, and every answer fits the OpenAPI document', async () => {
  const checks = 'not_a_server_error,response_schema_conformance,content_type_conformance';
  const options = [
    '-H',
    `Authorization: Bearer ${ADMIN}`,
    '--checks',
    checks,
    '--seed',
    '7',
    '-n',
    '10',
    '--phases',
    IS_QUICK ? 'fuzzing' : 'coverage,fuzzing',
    '--exclude-path',
    '/v1/feed/stream',
    '--exclude-path',
    '/v1/findings/stream',
    // A webhook with a made-up URL would make the ledger look it up and call it. With none, the other routes send nothing.
    '--exclude-name',
    'POST /v1/webhooks',
  ];
  const program = 'from schemathesis.cli import schemathesis; schemathesis()';
  const { code, stdout } = await python(['-c', program, 'run', `${ledger.url}/openapi.json`, ...options], {
    cwd: tempDir(),
  });
  expect([code, code === 0 ? '' : stdout]).toEqual([0, '']);
  expect(await ledger.client.webhooks.list()).toEqual([]);
}, 300_000);

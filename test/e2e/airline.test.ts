import { join } from 'node:path';
import { staple } from '#receiver';
import { airline, expectLogged, loadedStory, post } from '../support/airline.js';
import { AUDIENCE, revoke, usd } from '../support/cast.js';
import { serve } from '../support/ledger.js';
import { newDatabase } from '../support/postgres.js';
import { eventually, tempDir, tempFile } from '../support/processes.js';

let ledger = await serve();
const newStore = async () => ({
  DATABASE: globalThis.BACKEND === 'postgres' ? await newDatabase() : join(tempDir(), 'airline.db'),
});
const gist = ({ status, receipt, error }) => [status, error?.code ?? receipt.reasonCodes.at(-1)];

test('the example books a flight, gives each verdict its status, and leaves evidence that passes an audit', async () => {
  const cast = await loadedStory(ledger);
  const { url } = await airline(ledger, cast, await newStore());
  const discovery = await (await fetch(`${url}/.well-known/hacp.json`)).text();
  expect((await ledger.cli(['keys', 'add', tempFile(discovery)])).stdout).toContain(
    `Registered ${cast.airline.verificationMethod}`,
  );

  const booked = await post(url, await cast.book());
  expect(booked).toMatchObject({
    status: 200,
    booking: { flight: '1', for: cast.alice.id },
    receipt: { verdict: 'ALLOW' },
  });
  expect([booked.headers.get('content-type'), booked.headers.get('hacp-version')]).toEqual([
    'application/hacp+json',
    '0.1',
  ]);
  const elsewhere = {
    action: { type: 'flight.book', target: `${AUDIENCE}/flights/2`, parameters: { amount: usd('1') } },
  };
  const answers = [
    await post(url, await cast.book({})),
    await post(url, await cast.book({ amount: usd('601') })),
    await post(url, await cast.book(), { 'x-api-key': 'agent-key' }),
    await post(url, await cast.book({}, elsewhere)),
    await post(url, await cast.book(undefined, { mandateRef: 'absent' })),
    await post(url, { ...(await cast.book()), nonce: 'forged' }),
  ];
  await ledger.client.record(await revoke(cast.root, cast.alice));
  answers.push(await post(url, await cast.book()));
  await ledger.client.markKeyCompromised({
    verificationMethod: cast.sub.verificationMethod,
    reason: 'stolen',
  });
  answers.push(await post(url, await cast.book()));
  expect(answers.map(gist)).toEqual([
    [202, 'CONSTRAINT_REQUIRES_EVALUATOR:maxAmount'],
    ...[
      'CONSTRAINT_VIOLATION:maxAmount',
      'AGENT_AUTHENTICATION_FAILED',
      'TARGET_MISMATCH',
      'OBJECT_NOT_FOUND',
      'ACTION_SIGNATURE_INVALID',
      'MANDATE_REVOKED',
      'ACTION_SIGNER_NOT_AUTHORIZED',
    ].map((code) => [403, code]),
  ]);
  expect(answers.filter(({ booking }) => booking)).toEqual([]);

  const refused = [
    ['{}', { 'x-api-key': 'wrong' }],
    ['{}', { 'content-type': 'application/json' }],
    ['{}', { 'hacp-version': '0.2' }],
    ['{'],
    ['null'],
    [`"${'x'.repeat(300_000)}"`],
  ];
  expect((await Promise.all(refused.map((args) => post(url, ...args)))).map(gist)).toEqual([
    [422, 'AGENT_AUTHENTICATION_FAILED'],
    [422, 'MALFORMED_ENVELOPE'],
    [400, 'VERSION_NOT_SUPPORTED'],
    ...Array(3).fill([422, 'MALFORMED_ENVELOPE']),
  ]);

  await expectLogged(ledger, cast, [booked, ...answers]);
  expect(
    await ledger.verify(await ledger.bundle({ party: cast.airline.id }), { strict: true }),
  ).toMatchObject({ passed: true, summary: { allows: 1, replayed: 1 } });
});

test('100 copies of one envelope, at once, over two processes, give exactly one ALLOW', async () => {
  const [cast, store] = [await loadedStory(ledger), await newStore()];
  cast.token = await ledger.token(['reader', 'status', 'writer']);
  const servers = await Promise.all([airline(ledger, cast, store), airline(ledger, cast, store)]);
  const envelope = await cast.book();
  const answers = await Promise.all(
    Array.from({ length: 100 }, (_, i) => post(servers[i % 2].url, envelope)),
  );
  expect(answers.map(gist).sort()).toEqual([
    [200, 'WITHIN_SCOPE'],
    ...Array(99).fill([403, 'REPLAY_DETECTED']),
  ]);
  await expectLogged(ledger, cast, answers);
});

test('with the ledger stopped and the receiver killed and restarted, every Receipt reaches the log in the end', async () => {
  const cast = await loadedStory(ledger);
  const env = { ...(await newStore()), STAPLED_SECONDS: '30' };
  const first = await airline(ledger, cast, env);
  const stapled = { 'hacp-status': staple(await ledger.client.status(cast.child.id)) };
  const ofAnotherChain = { 'hacp-status': staple(await ledger.client.status(cast.root.id)) };
  const answers = [
    await post(first.url, await cast.book(), stapled),
    await post(first.url, await cast.book()),
    await post(first.url, await cast.book(), ofAnotherChain),
  ];
  expect(answers.map(gist)).toEqual([
    [200, 'WITHIN_SCOPE'],
    [403, 'STATUS_PROOF_INVALID'],
    [403, 'STATUS_PROOF_INVALID'],
  ]);

  await ledger.stop();
  const load = Array.from({ length: 200 }, async () =>
    answers.push(await post(first.url, await cast.book(), stapled)),
  );
  const settled = Promise.allSettled(load);
  await eventually(() => expect(answers.length).toBeGreaterThan(20));
  await first.stop('SIGKILL');
  await settled;
  expect(answers.slice(3).filter(({ status }) => status !== 200)).toEqual([]);

  const second = await airline(ledger, cast, env);
  expect(gist(await post(second.url, await cast.book(), stapled))).toEqual([503, 'VERIFICATION_UNAVAILABLE']);
  ledger = await serve({ ...ledger.env, LEDGER_PORT: new URL(ledger.url).port });
  await expectLogged(ledger, cast, answers);
});

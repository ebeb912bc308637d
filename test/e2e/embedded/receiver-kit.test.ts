import 'reflect-metadata';
import { createPublicKey } from 'node:crypto';
import { join } from 'node:path';
import { Controller, Module, Post, Req, Res } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { ExpressAdapter } from '@nestjs/platform-express';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import { RevocationMirror } from '#client';
import { LedgerResolver, nestHandler, originalRequestOf, Outbox, Receiver } from '#receiver';
import { ReceiverStore } from '../../../libs/receiver/src/store.js';
import { expectLogged, loadedStory, post } from '../../support/airline.js';
import { AUDIENCE, party, receipt, revoke } from '../../support/cast.js';
import { ADMIN, serve } from '../../support/ledger.js';
import { atEnd, eventually, tempDir } from '../../support/processes.js';

const ledger = await serve();
const store = await ReceiverStore.open(join(tempDir(), 'receiver.db'));
atEnd(() => store.close());

function onFastify() {
  const adapter = new FastifyAdapter();
  adapter
    .getInstance()
    .addContentTypeParser('application/hacp+json', { parseAs: 'buffer' }, (_request, body, done) =>
      done(null, body),
    );
  return adapter;
}

test.each([
  ['Fastify', onFastify],
  ['Express', () => new ExpressAdapter()],
])('in Nest on %s, with a mirror and a policy', async (_, adapter) => {
  const cast = await loadedStory(ledger);
  const mirror = new RevocationMirror({ url: ledger.url, token: ADMIN, verifierKey: ledger.verifierKey });
  const receiver = new Receiver({
    ...{
      ledger: ledger.client,
      audience: AUDIENCE,
      key: { ...cast.airline.key, sign: cast.airline.sign },
      store,
      revocation: { mirror },
    },
    authenticate: (request) => originalRequestOf(request).agent,
    policy: {
      version: 'own@2',
      evaluate: ({ envelope }) => ({ verdict: envelope.action.parameters.risky ? 'REVIEW' : 'ALLOW' }),
    },
    onError: () => undefined,
  });
  const handler = receiver.protect(() => ({ done: true }));

  @Controller()
  class Flights {
    @Post('flights/:id')
    book(@Req() request, @Res() reply) {
      return nestHandler(handler, Object.assign(request, { agent: cast.sub.id }), reply);
    }
  }
  @Module({ controllers: [Flights] })
  // eslint-disable-next-line @typescript-eslint/no-extraneous-class -- a Nest module
  class App {}
  const app = await NestFactory.create(App, adapter(), { logger: false });
  await app.listen(0, '127.0.0.1');
  const url = await app.getUrl();

  try {
    const envelope = await cast.book();
    expect((await post(url, envelope)).status).toBe(503);
    await mirror.start().ready();
    const allowed = await post(url, envelope);
    expect(allowed).toMatchObject({ status: 200, done: true, receipt: { policyVersion: 'own@2' } });
    expect((await post(url, await cast.book({ ...envelope.action.parameters, risky: true }))).status).toBe(
      202,
    );
    await ledger.client.record(await revoke(cast.decision, cast.alice));
    await eventually(async () => expect((await post(url, await cast.book())).status).toBe(403));
    await expectLogged(ledger, cast, [allowed]);
  } finally {
    await Promise.all([app.close(), mirror.stop(), receiver.close()]);
  }
});

test("the resolver works alone, in the reference SDK's shapes", async () => {
  const cast = await loadedStory(ledger);
  const resolver = new LedgerResolver(ledger.client);
  const { resolveMandate, resolveDecision, resolveKey, authorizeVerificationMethod: authorize } = resolver;
  const { verificationMethod, privateKey, id } = cast.sub;
  expect(createPublicKey(await resolveKey(verificationMethod)).equals(createPublicKey(privateKey))).toBe(
    true,
  );
  expect([
    await authorize(id, verificationMethod),
    await authorize(cast.alice.id, verificationMethod),
  ]).toEqual([true, false]);
  expect([await resolveMandate(cast.child.id), await resolveDecision(cast.decision.id)]).toEqual([
    cast.child,
    cast.decision,
  ]);
  for (const absent of [cast.decision.id, '\ud800', 'x'.repeat(20_000)])
    await expect(resolveMandate(absent)).rejects.toMatchObject({ code: 'OBJECT_NOT_FOUND' });
  await ledger.client.record(await revoke(cast.child, cast.alice));
  expect(
    await Promise.all(
      [cast.root.id, cast.child.id, 'absent'].map((ref) => resolver.isRevoked(ref, new Date())),
    ),
  ).toEqual([false, true, true]);
});

test('the nonce store works alone, and keeps scopes apart', async () => {
  const consume = (scope, nonce) => store.consume(scope, nonce, new Date(Date.now() + 1000));
  expect([await consume('a|b', 'c\0'), await consume('a|b', 'c\0'), await consume('a', '|bc\0')]).toEqual([
    true,
    false,
    true,
  ]);
});

test('the outbox works alone, and keeps a refused record until the ledger takes it', async () => {
  const [cast, newcomer, errors] = [await loadedStory(ledger), party('newcomer'), []];
  const outbox = new Outbox(store, ledger.client, (error) => errors.push(error.message)).start();
  atEnd(() => outbox.stop());
  const early = await receipt(await cast.book(), newcomer);
  await outbox.add(early);
  await eventually(() => expect(errors).toEqual([expect.stringContaining('UNKNOWN_KEY')]));
  await ledger.register([newcomer]);
  await eventually(async () => expect(await store.due(Number.MAX_SAFE_INTEGER, 10)).toEqual([]));
  expect((await ledger.client.find(early.id)).record).toEqual(early);
});

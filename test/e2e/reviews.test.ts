import { createReservation, createReview, digestOf, MAX_DEPTH, signRecord } from '#hacp';
import { run } from '#sql';
import { openStore } from '../../apps/approvals/src/store/database.js';
import { codeOf, metricBecomes, sampleProposal, signedCall, startService } from '../support/approvals.js';
import {
  act,
  AUDIENCE,
  decide,
  fromNow,
  HOUR,
  mandate,
  party,
  receipt,
  revoke,
  usd,
} from '../support/cast.js';
import { openEndpoint } from '../support/endpoint.js';
import { faultyLedger } from '../support/faulty-ledger.js';
import { start } from '../support/in-process.js';
import { newPlace } from '../support/ledger.js';
import { openMailServer } from '../support/mail-server.js';
import { eventually } from '../support/processes.js';
import { runs } from '../support/quick.js';
import { reviewScene } from '../support/reviews.js';

const IS_POSTGRES = globalThis.BACKEND === 'postgres';
const MINUTE = 60_000;
const DOWN = { status: 503, code: 'STORE_UNAVAILABLE' };

// On SQLite there is one replica, which then stands for both.
let ledger, proxy, service, replica, agent, alice, scene;
beforeAll(async () => {
  ledger = await start(await newPlace());
  proxy = await faultyLedger(ledger);
  service = await startService({ ledger, url: proxy.url, openPerPerson: 3 });
  replica = IS_POSTGRES ? await service.another() : service;
});
beforeEach(async () => {
  proxy.fault = () => undefined;
  [agent, alice] = await Promise.all([service.agent(), service.person()]);
  scene = await reviewScene(ledger, alice, agent);
});

const ask = (body, options) => agent.approvals.requestReview(body, options);
const asked = async (more) => {
  const body = { ...(await scene.held()), ...more };
  return { ...body, body, ...(await ask(body)) };
};
const stateOf = async ({ id }) => (await agent.approvals.review(id)).state;
const listed = async () => (await alice.inbox.list()).items.map(({ id }) => id);
const reviewOf = ({ receipt: held }, answer, more, signer = alice, at = undefined) =>
  createReview(held, { reviewer: signer.id, answer, notAfter: fromNow(MINUTE), ...more }, signer, at);
const handIn = ({ id }, review, signer = alice, at = service) =>
  signedCall(at, signer, `/v1/inbox/requests/${id}/review`, { review });
const logged = ({ envelope }) => ledger.client.reviews(digestOf(envelope));
const onRecordingReview = (fault) =>
  (proxy.fault = ({ method, body }) =>
    method === 'POST' && body.includes('"receiptDigest"') ? fault() : undefined);

test('the person sees the exact action and signs, and the waiting agent hears of it once the ledger has it', async () => {
  const { id, url, state, envelope, receipt: held, body } = await asked();
  expect([state, url]).toEqual(['PENDING', `${service.publicUrl}/inbox/#/requests/${id}`]);
  const waiting = replica.clientOf(agent).review(id, { wait: 25 });
  expect((await alice.inbox.list()).items).toMatchObject([
    { id, type: 'review', agent: agent.id, title: `USD 500.00: flight.book at ${AUDIENCE}/flights/1` },
  ]);
  expect((await alice.inbox.item(id)).action).toEqual({
    ...body,
    decision: scene.decision,
    mandates: [scene.root],
    totals: [],
  });

  const { review } = await alice.review(id);
  expect(review).toMatchObject({
    reviewer: alice.id,
    answer: 'APPROVED',
    actionDigest: digestOf(envelope),
    receiptDigest: digestOf(held),
  });
  expect(Math.round((Date.parse(review.notAfter) - Date.parse(review.createdAt)) / MINUTE)).toBe(15);
  expect(await waiting).toMatchObject({ id, state: 'APPROVED', review });
  const { items } = await ledger.client.search({ actionDigest: digestOf(envelope) });
  expect(items.map(({ record }) => record)).toEqual([envelope, held, review]);
  expect(await listed()).toEqual([]);
  expect(await agent.approvals.cancelReview(id)).toMatchObject({ state: 'APPROVED', review });
  expect(await codeOf((await service.agent()).approvals.review(id))).toBe('NOT_FOUND');
  expect(await codeOf(agent.approvals.proposal(id))).toBe('NOT_FOUND');
});

test('one Receipt is one request, and a refusal ends the envelope', async () => {
  const body = await scene.held();
  const all = await Promise.all(
    [service, replica, service].map((at) => at.clientOf(agent).requestReview(body)),
  );
  const [{ id }] = all;
  expect(all.map((each) => each.id)).toEqual([id, id, id]);
  const { review } = await alice.review(id, 'REFUSED');

  const second = await receipt(body.envelope, scene.shop, { verdict: 'REVIEW' });
  expect(await ask({ ...body, receipt: second })).toMatchObject({ state: 'REFUSED', review });
  await ledger.client.record(await revoke(scene.decision, alice));
  expect(await ask({ ...body, rationale: 'Please!' })).toMatchObject({ id, state: 'REFUSED', review });
  expect(await listed()).toEqual([]);
});

describe('nobody is asked, and nothing is logged, about', () => {
  const under = async (options, ...args) => (await reviewScene(ledger, alice, agent, options)).held(...args);
  const by = async (signer) => (await ledger.register([signer]), scene.held(undefined, { by: signer }));
  const after = async (change) => {
    const body = await scene.held();
    await change(body);
    return body;
  };
  const compromise = ({ verificationMethod }) =>
    ledger.client.markKeyCompromised({ verificationMethod, reason: 'Stolen.' });
  const cases = {
    "another agent's envelope": [
      'FORBIDDEN',
      async () => (await reviewScene(ledger, alice, party('other'))).held(),
    ],
    'an envelope that was altered': [
      'SIGNATURE_INVALID',
      () =>
        after(async (body) => {
          body.envelope.action.parameters.amount = usd('1.00');
          body.receipt = await receipt(body.envelope, scene.shop, { verdict: 'REVIEW' });
        }),
    ],
    'a Receipt of another envelope': [
      'RECEIPT_MISMATCH',
      () => after(async (body) => (body.receipt = (await scene.held()).receipt)),
    ],
    'a DENY': ['NOT_REVIEWABLE', () => scene.held(undefined, { verdict: 'DENY' })],
    'a DENY made into a REVIEW': [
      'SIGNATURE_INVALID',
      () =>
        after(
          async (body) =>
            (body.receipt = {
              ...(await receipt(body.envelope, scene.shop, { verdict: 'DENY' })),
              verdict: 'REVIEW',
            }),
        ),
    ],
    "the agent's own Receipt": ['SIGNER_NOT_AUTHORIZED', () => scene.held(undefined, { by: agent })],
    'a receiver outside the audience': [
      'SIGNER_NOT_AUTHORIZED',
      () => by(party('far', { audiences: ['https://far.example'] })),
    ],
    'a receiver in the audience that is not the target': [
      'SIGNER_NOT_AUTHORIZED',
      async () => {
        const far = party('far', { audiences: ['https://far.example'] });
        await ledger.register([far]);
        return under({ mandateTerms: { audience: [AUDIENCE, 'https://far.example'] } }, undefined, {
          by: far,
        });
      },
    ],
    'an unregistered receiver': ['UNKNOWN_KEY', () => scene.held(undefined, { by: party('nobody') })],
    "a receiver's stolen key": ['KEY_COMPROMISED', () => after(() => compromise(scene.shop))],
    "an agent's stolen key": ['KEY_COMPROMISED', () => after(() => compromise(agent))],
    'a Mandate that is not recorded': [
      'CHAIN_NOT_RECORDED',
      () => scene.held(undefined, { under: { id: 'mandate_none' } }),
    ],
    'a Decision in place of a Mandate': [
      'CHAIN_NOT_RECORDED',
      () => scene.held(undefined, { under: scene.decision }),
    ],
    "another agent's Mandate": [
      'CHAIN_NOT_RECORDED',
      async () => scene.held(undefined, { under: (await reviewScene(ledger, alice, party('other'))).root }),
    ],
    "a principal outside the service's parties": [
      'CHAIN_NOT_RECORDED',
      async () => {
        const outsider = party('', {}, `urn:person:${crypto.randomUUID()}`);
        await ledger.register([outsider]);
        return (await reviewScene(ledger, outsider, agent)).held();
      },
    ],
    'a Mandate that the agent gave itself': [
      'ACTION_DENIED',
      async () => {
        const own = await mandate(scene.decision, agent, agent);
        await ledger.client.record(own);
        return scene.held(undefined, { under: own });
      },
    ],
    'an action over the limit': ['ACTION_DENIED', () => scene.held({ amount: usd('600.01') })],
    'a Mandate that has ended': [
      'ACTION_DENIED',
      () => under({ mandateTerms: { notAfter: fromNow(-1000) } }),
    ],
    'a deadline that has passed': [
      'ACTION_DENIED',
      () => under({ terms: { constraints: { notAfter: fromNow(-1000) } } }),
    ],
    'a revoked chain': [
      'MANDATE_REVOKED',
      () => after(async () => ledger.client.record(await revoke(scene.root, alice))),
    ],
    'a total that the receiver does not keep': [
      'NOT_REVIEWABLE',
      () =>
        under({ terms: { constraints: { maxUses: 5 } } }, undefined, {
          reasonCodes: ['CONSTRAINT_REQUIRES_EVALUATOR:maxUses'],
        }),
    ],
    'a total with no room': [
      'BUDGET_EXCEEDED',
      () => under({ terms: { constraints: { maxTotalAmount: usd('499.99') } } }),
    ],
    'a Decision superseded since the Receipt': [
      'NOT_REVIEWABLE',
      () => after(async () => ledger.client.record(await decide(alice, { supersedes: [scene.decision.id] }))),
    ],
    'an envelope that has run': [
      'NOT_REVIEWABLE',
      () => after(async ({ envelope }) => ledger.load({}, envelope, await receipt(envelope, scene.shop))),
    ],
    'an action too long to read': ['TOO_LARGE', () => scene.held({ note: 'x'.repeat(65_536) })],
    'an action nested too deeply for the inbox': [
      'NESTING_TOO_DEEP',
      () => scene.held({ deep: JSON.parse('['.repeat(MAX_DEPTH - 4) + ']'.repeat(MAX_DEPTH - 4)) }),
    ],
    'a reason that is too long': ['BAD_BODY', () => after((body) => (body.rationale = 'x'.repeat(2001)))],
    'a body that names whom to ask': ['BAD_BODY', () => after((body) => (body.person = agent.id))],
  };
  test.each(Object.keys(cases))('%s', async (name) => {
    const [code, make] = cases[name];
    const body = await make();
    const size = await ledger.size();
    expect(await codeOf(ask(body))).toBe(code);
    expect([await listed(), await ledger.size()]).toEqual([[], size]);
  });
});

test("an old envelope may be reviewed, and a stranger's ALLOW or refusal changes nothing", async () => {
  const stranger = await service.person('mallory');
  const { envelope: fresh, rationale } = await scene.held();
  const { proof: _, ...unsigned } = fresh;
  const envelope = await signRecord(
    { ...unsigned, createdAt: fromNow(-HOUR) },
    agent,
    new Date(Date.now() - HOUR),
  );
  const body = { envelope, rationale, receipt: await receipt(envelope, scene.shop, { verdict: 'REVIEW' }) };
  await ledger.load(
    {},
    envelope,
    await receipt(envelope, stranger),
    await reviewOf(body, 'REFUSED', {}, stranger),
  );
  const request = await ask(body);
  expect(await codeOf(stranger.inbox.item(request.id))).toBe('NOT_FOUND');
  expect((await handIn(request, await reviewOf(body, 'APPROVED', {}, stranger), stranger)).status).toBe(404);
  expect((await alice.review(request.id)).state).toBe('APPROVED');
});

test("the person sees what is left of each total on a sub-agent's chain", async () => {
  const { decision, root, shop } = await reviewScene(ledger, alice, agent, {
    terms: { constraints: { maxTotalAmount: usd('1000') } },
  });
  const sub = await service.agent('sub');
  const child = await mandate(root, agent, sub, { constraints: { maxTotalAmount: usd('400') } });
  await ledger.client.record(child);
  const spent = await act(root, agent, { amount: usd('250.00') });
  const claim = { verifier: shop.id, audience: AUDIENCE, actionDigest: digestOf(spent) };
  await ledger.client.reserve(spent, await createReservation(claim, shop));

  const envelope = await act(child, sub, { amount: usd('400.00') });
  const held = await receipt(envelope, shop, { verdict: 'REVIEW' });
  const { id } = await sub.approvals.requestReview({ envelope, receipt: held, rationale: '' });
  expect((await alice.inbox.item(id)).action.totals).toMatchObject([
    { id: decision.id, usage: { used: { amount: usd('250.00') }, left: { amount: usd('750.00') } } },
    { id: child.id, usage: { left: { amount: usd('400.00') } } },
  ]);
});

test('only a signed review of this very action answers it, and it never outlasts the Mandate', async () => {
  scene = await reviewScene(ledger, alice, agent, { mandateTerms: { notAfter: fromNow(10 * MINUTE) } });
  const [request, other] = [await asked(), await scene.held()];
  const sibling = { receipt: await receipt(request.envelope, scene.shop, { verdict: 'REVIEW' }) };
  const good = await reviewOf(request, 'REFUSED');
  const refusals = [
    ['TERMS_DIFFER', await reviewOf(other, 'APPROVED')],
    ['TERMS_DIFFER', await reviewOf(sibling, 'APPROVED')],
    ['TERMS_DIFFER', await reviewOf(request, 'APPROVED', { notAfter: fromNow(11 * MINUTE) })],
    ['TERMS_DIFFER', await reviewOf(request, 'APPROVED', { notAfter: fromNow(-1) })],
    ['TERMS_DIFFER', await reviewOf(request, 'APPROVED', { note: 'and more' })],
    ['TERMS_DIFFER', await reviewOf(request, 'APPROVED', {}, alice, new Date(Date.now() - HOUR))],
    ['SIGNER_NOT_AUTHORIZED', await reviewOf(request, 'APPROVED', {}, agent)],
    ['SIGNER_NOT_AUTHORIZED', await reviewOf(request, 'APPROVED', { reviewer: agent.id })],
    ['SIGNATURE_INVALID', { ...good, answer: 'APPROVED' }],
  ];
  for (const [code, review] of refusals) expect((await handIn(request, review)).json.code).toBe(code);
  for (const answer of [{ value: 'approve' }, { text: 'Yes.' }, { dismiss: true }])
    expect(await codeOf(alice.inbox.answer(request.id, answer))).toBe('INVALID_ANSWER');
  const proposal = await agent.approvals.propose(sampleProposal(alice));
  expect((await handIn(proposal, good)).json.code).toBe('INVALID_ANSWER');
  expect([await stateOf(request), await logged(request)]).toEqual(['PENDING', []]);

  expect(request.expiresAt).toBe(scene.root.notAfter);
  const { review } = await alice.review(request.id);
  expect(review.notAfter).toBe(scene.root.notAfter);
  expect((await handIn(request, review)).status).toBe(200);
  expect((await handIn(request, good)).json.code).toBe('ALREADY_ANSWERED');
});

test('silence, a cancel and a revocation approve nothing, and leave no text behind', async () => {
  const rationale = `secret ${crypto.randomUUID()}`;
  const [silent, cancelled] = [await asked({ rationale, expiresInSeconds: 1 }), await asked({ rationale })];
  expect((await replica.clientOf(agent).cancelReview(cancelled.id)).state).toBe('CANCELLED');
  expect((await agent.approvals.review(silent.id, { wait: 25 })).state).toBe('EXPIRED');
  const again = await ask({ ...silent.body, expiresInSeconds: 60 });
  expect([again.state, again.id === silent.id]).toEqual(['PENDING', false]);
  await ledger.client.record(await revoke(scene.root, alice));
  expect((await alice.inbox.item(again.id)).state).toBe('CANCELLED');

  for (const request of [silent, cancelled, { ...silent, id: again.id }]) {
    expect((await handIn(request, await reviewOf(request, 'APPROVED'))).json.code).toBe('ALREADY_ANSWERED');
    expect(await logged(request)).toEqual([]);
  }
  const db = await openStore(service.options);
  const { rows } = await run(db, 'select * from requests where agent = $1', agent.id).finally(() =>
    db.destroy(),
  );
  expect(rows).toHaveLength(3);
  expect(JSON.stringify(rows)).not.toMatch(/secret|flight/);
});

test('a review that the person logs at the ledger itself counts, and no later one replaces it', async () => {
  const [unattended, answered, racing] = [await asked(), await asked(), await asked()];
  const direct = await reviewOf(answered, 'REFUSED');
  await ledger.load({}, direct, await reviewOf(unattended, 'APPROVED'));
  expect((await handIn(answered, await reviewOf(answered, 'APPROVED'))).json).toMatchObject({
    code: 'ALREADY_ANSWERED',
    detail: 'this review has been refused already',
  });
  expect(await agent.approvals.review(answered.id)).toMatchObject({ state: 'REFUSED', review: direct });

  const first = await reviewOf(racing, 'REFUSED');
  onRecordingReview(async () => void (await ledger.client.record(first)));
  expect(await codeOf(alice.review(racing.id))).toBe('ALREADY_ANSWERED');
  expect(await agent.approvals.review(racing.id)).toMatchObject({ state: 'REFUSED', review: first });
  await eventually(async () => expect(await listed()).toEqual([]));
  expect(await stateOf(unattended)).toBe('APPROVED');
});

test('of two answers and a cancel at once, one wins, and the agent hears what the ledger has', async () => {
  for (let round = 0; round < runs(6); round++) {
    const request = await asked();
    const [yes, no] = [await reviewOf(request, 'APPROVED'), await reviewOf(request, 'REFUSED')];
    const calls = [
      () => handIn(request, yes),
      () => handIn(request, no, alice, replica),
      () =>
        new Promise((resolve) => setTimeout(resolve, 10 * round)).then(() =>
          agent.approvals.cancelReview(request.id),
        ),
    ];
    const [approved, refused, { state, review }] = await Promise.all(calls.map((call) => call()));
    const { items } = await ledger.client.search({
      actionDigest: digestOf(request.envelope),
      kind: 'review',
    });
    expect([approved.status, refused.status, items.map(({ record }) => record), review]).toEqual(
      {
        APPROVED: [200, 409, [yes], yes],
        REFUSED: [409, 200, [no], no],
        CANCELLED: [409, 409, [], undefined],
      }[state],
    );
  }
});

test('a signed review outlives an outage and a restart, cannot expire, and is told only once it is logged', async () => {
  const own = await startService({ ledger, url: proxy.url });
  const body = await scene.held();
  const request = await own.clientOf(agent).requestReview(body);
  const review = await reviewOf(body, 'APPROVED');
  onRecordingReview(() => DOWN);
  expect((await handIn(request, review, alice, own)).json.detail).toMatch(/is stored, and will be recorded/);
  await metricBecomes(own, 'unrecorded_reviews', 1);
  for (const call of ['review', 'cancelReview'])
    expect(await codeOf(own.clientOf(agent)[call](request.id))).toBe('LEDGER_UNREACHABLE');
  await own.close();
  const db = await openStore(own.options);
  await run(db, 'update requests set expires_at = 1').finally(() => db.destroy());

  // The ledger takes the first attempt after the restart, and its answer is lost.
  const faults = [{ ...DOWN, afterwards: true }];
  onRecordingReview(() => faults.pop());
  const restarted = await own.another();
  await metricBecomes(restarted, 'unrecorded_reviews', 0);
  expect(await restarted.clientOf(agent).review(request.id)).toMatchObject({ state: 'APPROVED', review });
  expect(await logged(body)).toEqual([review]);
  await restarted.close();
});

test('if the ledger refuses the review, the person is asked again', async () => {
  const { id } = await asked();
  onRecordingReview(() => ({ status: 422, code: 'KEY_RETIRED' }));
  expect(await codeOf(alice.review(id))).toMatch(/KEY_RETIRED|TERMS_CHANGED/);
  expect(await listed()).toEqual([id]);
  proxy.fault = () => undefined;
  expect((await alice.review(id)).state).toBe('APPROVED');
});

test('reviews share the limits and the idempotency keys of other requests', async () => {
  await agent.approvals.propose(sampleProposal(alice));
  const [keyed, { body }] = [await scene.held(), await asked()];
  const { id } = await ask(keyed, { idempotencyKey: 'one' });
  expect(await codeOf(ask(await scene.held()))).toBe('TOO_MANY_OPEN');
  expect((await ledger.client.search({ agent: agent.id, kind: 'action-envelope' })).items).toHaveLength(2);
  expect(await codeOf(ask(body, { idempotencyKey: 'one' }))).toBe('IDEMPOTENCY_CONFLICT');
  await agent.approvals.cancelReview(id);
  expect(await ask(keyed, { idempotencyKey: 'one' })).toMatchObject({ id, state: 'CANCELLED' });
});

test('a client that knows no reviews still gets a list that it can read', async () => {
  await asked();
  const { id } = await agent.approvals.propose(sampleProposal(alice));
  expect((await signedCall(service, alice, '/v1/inbox')).json.items).toMatchObject([{ id }]);
});

test('a store from before reviews opens whole, and the person is told of a review with none of its text', async () => {
  const old = await startService({ ledger });
  const proposal = await old.clientOf(agent).propose(sampleProposal(alice));
  await old.close();
  const db = await openStore(old.options);
  for (const statement of [
    ...['pending_reviews', 'by_chain', 'unlinked', 'by_person'].map((name) => `drop index requests_${name}`),
    'drop table hacp_rotations',
    'alter table requests drop column chain_digest',
    'alter table requests drop column review',
    'alter table requests drop column under_review',
    "delete from hacp_migration where name >= '004'",
  ])
    await run(db, statement);
  await db.destroy();

  const [mailServer, endpoint] = await Promise.all([openMailServer(), openEndpoint()]);
  const upgraded = await old.another({
    smtpUrl: `smtp://127.0.0.1:${mailServer.port}`,
    mailFrom: 'approvals@acme.example',
    webhookUrl: endpoint.url,
    webhookSecret: `whsec_${btoa('a'.repeat(32))}`,
    webhookAllow: '127.0.0.1',
  });
  await upgraded.http('/v1/invites', { json: { person: alice.id, email: 'alice@acme.example' } });
  const { id, url } = await upgraded.clientOf(agent).requestReview(await scene.held());
  await eventually(() => expect([mailServer.mails.length, endpoint.requests.length]).toEqual([1, 1]));
  const [[{ text }], [{ body }]] = [mailServer.mails, endpoint.requests];
  expect(text).toContain('needs your approval for one action');
  expect(text).toContain(url);
  expect(JSON.parse(body).data).toMatchObject({ id, url, type: 'review' });
  expect(text + body).not.toMatch(/last seat|flight|500\.00/);
  expect((await upgraded.inboxOf(alice).list()).items.map((item) => item.id)).toEqual([id, proposal.id]);
  await upgraded.close();
});

test("another agent learns nothing of a person's limits by asking under a Mandate that it gave itself", async () => {
  const [stranger, messages] = [await service.agent(), new Set()];
  for (const limit of ['1', '999999']) {
    const own = await mandate(scene.root, stranger, stranger, { constraints: { maxAmount: usd(limit) } });
    await ledger.client.record(own);
    const envelope = await act(own, stranger);
    const body = {
      envelope,
      receipt: await receipt(envelope, stranger, { verdict: 'REVIEW' }),
      rationale: 'Why',
    };
    messages.add(
      await stranger.approvals.requestReview(body).catch(({ code, message }) => `${code} ${message}`),
    );
  }
  expect([...messages]).toEqual([expect.stringMatching(/^ACTION_DENIED/)]);
});

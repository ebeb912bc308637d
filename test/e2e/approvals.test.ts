import { APPROVAL_LIMITS } from '#approvals';
import { digestOf, signDecision, signRecord } from '#hacp';
import { signTerms } from '../../libs/inbox/src/sign-terms.js';
import {
  codeOf,
  coopSessionOf,
  loggedOutcomes,
  metricBecomes,
  sampleMessage,
  sampleProposal,
  signedCall,
  startService,
} from '../support/approvals.js';
import { AUDIENCE, fromNow, HOUR, party, usd } from '../support/cast.js';
import { eventually } from '../support/processes.js';

let service, agent, stranger, alice, bob;
beforeAll(async () => {
  service = await startService({ sentPerMinute: 1000, openPerPerson: 1000 });
  [agent, stranger, alice, bob] = await Promise.all([
    service.agent(),
    service.agent(),
    service.person(),
    service.person(),
  ]);
});

let count = 0;
const propose = (more, options) =>
  agent.approvals.propose(sampleProposal(alice, { rationale: `No. ${++count}`, ...more }), options);
const ask = (message = sampleMessage('q'), more = {}) =>
  agent.approvals.ask({ person: alice.id, session: `chat ${++count}`, message, ...more });
const offer = (refId, shape) => ({
  ...sampleMessage(refId, shape, { direction: 'OFFER' }),
  method: 'hcp/offer',
});
const notification = (refId, value) => ({ ...offer(refId, { type: 'SYMBOLIC', value }), id: undefined });
const cancelOf = (refId) => ({
  jsonrpc: '2.0',
  method: 'hcp/cancel',
  params: { refId, reason: 'Found it.' },
});
const logged = (request, ...outcomes) => loggedOutcomes(service, agent, request, outcomes);
const post = (id, route, json, signer = alice) =>
  signedCall(service, signer, `/v1/inbox/requests/${id}/${route}`, json);

/** The first of the two calls, and the records that an honest client would then sign. */
async function approveOnly(id) {
  const shown = await alice.shown(id);
  const { json: evidence } = await post(id, 'approval', {
    refId: shown.refId,
    termsDigest: shown.termsDigest,
  });
  return { shown, evidence, records: await signTerms(shown, evidence, alice) };
}

describe('a proposal', () => {
  test('is changed, signed and recorded, and verify ties the Decision to its confirmation', async () => {
    const { version } = await alice.inbox.list();
    const listing = alice.inbox.list({ since: version, wait: 25 });
    const proposal = await propose();
    const { id } = proposal;
    expect(proposal).toMatchObject({ state: 'PENDING', url: `${service.publicUrl}/inbox/#/requests/${id}` });
    expect((await listing).items).toMatchObject([
      { id, type: 'proposal', agent: agent.id, title: 'Order 20 laptops.' },
    ]);
    const waiting = agent.approvals.proposal(id, { wait: 25 });

    const first = await alice.shown(id);
    expect(first.terms.mandate).toMatchObject({ subject: agent.id, maxDelegationDepth: 0 });
    await alice.inbox.change(id, first, { constraints: { maxAmount: usd('25000.00'), maxQuantity: 20 } });
    expect(await codeOf(alice.inbox.approve(id, first))).toBe('TERMS_CHANGED');
    const second = await alice.shown(id);
    expect(second.fieldSources.map(({ path, basis, method }) => [path, basis, method])).toEqual([
      ['/constraints/maxQuantity', 'ASSERTED', 'quote'],
      ['/constraints/maxAmount', 'ASSERTED', 'person'],
    ]);
    expect((await alice.inbox.approve(id, second)).state).toBe('APPROVED');

    const { state, decision, mandate, changes, closedAt } = await waiting;
    expect([state, typeof closedAt]).toEqual(['APPROVED', 'string']);
    expect(changes).toEqual([{ path: '/constraints/maxAmount', from: usd('30000.00'), to: usd('25000.00') }]);
    expect(await service.ledger.statusOf(mandate)).toBe('NOT_REVOKED');
    const interactions = await logged(proposal, 'ACCEPTED', 'ACCEPTED', 'ACCEPTED');
    expect(interactions.map(({ value }) => value)).toEqual([
      'change',
      { '/constraints/maxAmount': usd('25000.00') },
      'approve',
    ]);
    const report = await service.ledger.verify(
      await service.ledger.bundle({ decision: decision.id, disclose: true }),
    );
    expect(report.findings).toEqual([]);

    // Neither a second approval nor a late cancel changes anything.
    expect((await alice.inbox.approve(id, second)).state).toBe('APPROVED');
    expect(await agent.approvals.cancelProposal(id)).toMatchObject({ state, decision, mandate });
  });

  test('gets its constraints from the words, unless it has its own', async () => {
    const shown = await alice.shown((await propose({ constraints: undefined, fieldSources: undefined })).id);
    expect(shown.terms.constraints).toEqual({
      maxTotalAmount: usd('30000'),
      maxTotalQuantity: 20,
      maxAmount: usd('30000'),
      maxQuantity: 20,
    });
    const own = await alice.shown((await propose({ constraints: { maxQuantity: 200 } })).id);
    expect(own.terms.constraints).toEqual({ maxQuantity: 200 });
    expect(own.fieldSources).toMatchObject([{ path: '/constraints/maxQuantity', basis: 'INFERRED' }]);
  });

  test('is rejected with words, and takes no other plain answer', async () => {
    const proposal = await propose();
    for (const answer of [{ value: 'approve' }, { dismiss: true }, { unrenderable: true }])
      expect(await codeOf(alice.inbox.answer(proposal.id, answer))).toBe('INVALID_ANSWER');
    await alice.inbox.answer(proposal.id, { text: 'Only 10.' });
    expect(await agent.approvals.proposal(proposal.id)).toMatchObject({
      state: 'REJECTED',
      correction: 'Only 10.',
    });
    await logged(proposal, 'REJECTED');
  });

  test.each([
    ['rejected', (id) => alice.inbox.answer(id, { text: 'No.' }), 'ALREADY_ANSWERED', ['REJECTED']],
    ['cancelled', (id) => agent.approvals.cancelProposal(id), 'ALREADY_ANSWERED', ['CANCELLED']],
    [
      'changed',
      (id, shown) => alice.inbox.change(id, shown, { mandate: { maxDelegationDepth: 1 } }),
      'TERMS_CHANGED',
      ['ACCEPTED', 'ACCEPTED', 'PENDING'],
    ],
  ])(
    'that is approved, and %s before it is signed, gives no authority and leaves a valid log',
    async (_, act, code, outcomes) => {
      const proposal = await propose();
      const { shown, records } = await approveOnly(proposal.id);
      expect((await agent.approvals.proposal(proposal.id)).state).toBe('PENDING');
      await act(proposal.id, shown);
      expect((await post(proposal.id, 'signatures', records)).json.code).toBe(code);
      expect(await codeOf(service.ledger.client.find(records.decision.id))).toBe('NOT_FOUND');
      await logged(proposal, 'ACCEPTED', ...outcomes);
    },
  );

  test('takes only records that are exactly what was confirmed', async () => {
    const { id } = await propose();
    const { records, evidence } = await approveOnly(id);
    expect((await approveOnly(id)).evidence.approval.digest).toBe(evidence.approval.digest);
    const [{ attestation, ...decision }, { proof, ...mandate }] = [records.decision, records.mandate];
    const { method, assuranceLevel } = attestation;
    const decided = async (more, signer = alice) => ({
      decision: await signDecision({ ...decision, ...more }, { method, assuranceLevel }, signer),
    });
    const issued = async (more, signer = alice) => ({
      mandate: await signRecord({ ...mandate, ...more }, signer),
    });
    const constraints = (value) => ({ constraints: { ...decision.constraints, maxAmount: usd(value) } });
    const cases = [
      [decided(constraints('90000.00')), 'TERMS_DIFFER', 'decision.constraints'],
      [decided({ evidence: decision.evidence.slice(0, 1) }), 'TERMS_DIFFER', 'decision.evidence'],
      [decided({ fieldSources: [] }), 'TERMS_DIFFER', 'decision.fieldSources'],
      [decided({ note: 'unseen' }), 'TERMS_DIFFER', 'unknown members'],
      [decided({ createdAt: fromNow(-HOUR) }), 'TERMS_DIFFER', 'times'],
      [issued(constraints('1.00')), 'TERMS_DIFFER', 'mandate.constraints'],
      [issued({ subject: stranger.id }), 'TERMS_DIFFER', 'mandate.subject'],
      [issued({ audience: ['https://other.example'] }), 'TERMS_DIFFER', 'mandate.audience'],
      [issued({ notAfter: fromNow(100 * HOUR) }), 'TERMS_DIFFER', 'mandate.notAfter'],
      [issued({ maxDelegationDepth: 1 }), 'TERMS_DIFFER', 'mandate.maxDelegationDepth'],
      [issued({ permissions: ['anything'] }), 'TERMS_DIFFER', 'mandate.permissions'],
      [issued({ decisionRef: 'dec_other' }), 'TERMS_DIFFER', 'mandate.decisionRef'],
      [issued({ parentMandateRef: 'mandate_other' }), 'TERMS_DIFFER', 'mandate.parentMandateRef'],
      [issued({}, agent), 'SIGNER_NOT_AUTHORIZED', 'key'],
      [{ mandate: { ...records.mandate, nonce: 'altered' } }, 'SIGNATURE_INVALID', 'mandate'],
    ];
    for (const [other, code, cause] of cases) {
      const { json } = await post(id, 'signatures', { ...records, ...(await other) });
      expect(json).toMatchObject({ code, detail: expect.stringContaining(cause) });
    }
    expect((await post((await propose()).id, 'signatures', records)).json.code).toBe('TERMS_CHANGED');
    expect((await post(id, 'signatures', records)).json.state).toBe('APPROVED');
  });

  test('that could never be signed, read or recorded is refused with the cause', async () => {
    const mandate = (more) => ({ mandate: { audience: [AUDIENCE], notAfter: fromNow(HOUR), ...more } });
    const nested = (depth) => (depth === 0 ? 1 : [nested(depth - 1)]);
    const many = Object.fromEntries(
      Array.from({ length: APPROVAL_LIMITS.termsValues }, (_, i) => [`p${i}`, i]),
    );
    for (const [more, code, cause] of [
      [{ principal: { id: agent.id, type: 'HUMAN' } }, 'MALFORMED_PROPOSAL', 'itself'],
      [{ principal: { id: 'a\0b', type: 'HUMAN' } }, 'MALFORMED_PROPOSAL', 'principal.id'],
      [
        { principal: { id: alice.id, type: 'HUMAN', organization: agent.id } },
        'ORGANIZATION_MISMATCH',
        'invite',
      ],
      [{ constraints: { maxAmount: usd('30,000') } }, 'MALFORMED_PROPOSAL', 'maxAmount.value'],
      [{ constraints: { maxAmount: 30000 } }, 'MALFORMED_PROPOSAL', 'maxAmount'],
      [{ constraints: { notAfter: 'Friday' } }, 'MALFORMED_PROPOSAL', 'constraints.notAfter'],
      [{ constraints: { deep: nested(59) } }, 'NESTING_TOO_DEEP', ''],
      [{ constraints: many }, 'TOO_LARGE', '64'],
      [{ constraints: { text: 'x'.repeat(APPROVAL_LIMITS.termsBytes) } }, 'TOO_LARGE', 'terms'],
      [mandate({ notAfter: fromNow(-1000) }), 'MALFORMED_PROPOSAL', 'mandate.notAfter'],
      [mandate({ notAfter: fromNow(HOUR).replace('Z', `${'0'.repeat(60)}Z`) }), 'TOO_LARGE', 'notAfter'],
      [mandate({ maxDelegationDepth: 9 }), 'MALFORMED_PROPOSAL', 'maxDelegationDepth'],
      [mandate({ subject: stranger.id }), 'MALFORMED_PROPOSAL', 'subject'],
      [mandate({ audience: ['x'.repeat(5000)] }), 'TOO_LARGE', 'audience'],
    ])
      await expect(propose(more)).rejects.toMatchObject({ code, message: expect.stringContaining(cause) });

    const { id } = await propose();
    const past = { mandate: { notAfter: fromNow(-1000) } };
    expect(await codeOf(alice.inbox.change(id, await alice.shown(id), past))).toBe('MALFORMED_PROPOSAL');
  });

  test('keeps any text whole, down to the signed Decision', async () => {
    const text = "a\0b \ud800 😀 '); <b>$1</b>\n";
    const constraints = JSON.parse('{"__proto__": 1, "constructor": 1e21}');
    const { id } = await propose({
      communication: text,
      intent: { type: 'x', statement: text },
      constraints,
    });
    await alice.inbox.approve(id, await alice.shown(id));
    const { decision } = await agent.approvals.proposal(id);
    expect([decision.intent.statement, digestOf(decision.constraints)]).toEqual([
      text,
      digestOf(constraints),
    ]);
  });
});

describe('a question', () => {
  test('takes one valid answer, which its agent gets as HCP', async () => {
    const question = await ask();
    const waiting = agent.approvals.question(question.id, { wait: 25 });
    for (const answer of [{ value: 'blue' }, { value: null }, { dismiss: true }])
      expect(await codeOf(alice.inbox.answer(question.id, answer))).toBe('INVALID_ANSWER');
    await alice.inbox.answer(question.id, { value: 'green' });
    expect((await waiting).response).toEqual({
      jsonrpc: '2.0',
      id: 'q',
      result: { usedProposal: true, value: 'green', context: { refId: 'q', rationale: 'I need to know.' } },
    });
    expect(await codeOf(alice.inbox.answer(question.id, { value: 'red' }))).toBe('ALREADY_ANSWERED');
    await logged(question, 'ACCEPTED');
  });

  test('ends alone: by text, as unrenderable, or by either way to cancel', async () => {
    const session = 'endings';
    const questions = [];
    for (const refId of 'abcde') questions.push(await ask(sampleMessage(refId), { session }));
    const [a, b, c] = questions.map(({ id }) => id);
    await alice.inbox.answer(a, { text: 'Neither.' });
    await alice.inbox.answer(b, { unrenderable: true });
    await agent.approvals.cancelQuestion(c);
    for (const refId of 'dda') await ask(cancelOf(refId), { session });
    expect(await codeOf(ask(cancelOf('z'), { session }))).toBe('NOT_FOUND');
    const ended = await Promise.all(questions.map(({ id }) => agent.approvals.question(id)));
    expect(
      ended.map(({ state, response }) => [state, response?.result?.value ?? response?.error.code]),
    ).toEqual([
      ['ANSWERED', 'Neither.'],
      ['UNRENDERABLE', -32001],
      ['CANCELLED', -32003],
      ['CANCELLED', -32003],
      ['PENDING', undefined],
    ]);
    await logged(questions[0], 'REJECTED', 'UNRENDERABLE', 'CANCELLED', 'CANCELLED', 'PENDING');
  });

  test('that is an offer is accepted only as it was made', async () => {
    const fields = [
      { key: 'price', shape: { type: 'CONTINUOUS', min: 0, max: 100, value: 40 } },
      { key: 'note', shape: { type: 'SYMBOLIC' } },
      { key: 'days', shape: { type: 'DISCRETE', options: ['a', 'b'], multiSelect: true, value: ['b', 'a'] } },
    ];
    const { id } = await ask(offer('o', { type: 'COMPOSITE', fields }));
    expect(await codeOf(alice.inbox.answer(id, { value: { price: 1, note: '', days: ['b', 'a'] } }))).toBe(
      'INVALID_ANSWER',
    );
    expect(
      (
        await alice.inbox.answer(id, {
          value: [
            ['price', 40],
            ['note', 'Thanks'],
            ['days', ['a', 'b']],
          ],
        })
      ).state,
    ).toBe('ANSWERED');
  });

  test('never changes once shown, and its refId starts a new session when it is used again', async () => {
    const session = 'reuse';
    const first = await ask(sampleMessage('r'), { session });
    expect((await ask(sampleMessage('r'), { session })).id).toBe(first.id);
    for (const other of [sampleMessage('r', { type: 'SYMBOLIC' }), notification('r', 'Done')])
      expect(await codeOf(ask(other, { session }))).toBe('ID_CONFLICT');
    expect((await alice.inbox.item(first.id)).message).toEqual(sampleMessage('r'));
    await alice.inbox.answer(first.id, { value: 'red' });
    const second = await ask(sampleMessage('r'), { session });
    await logged(first, 'ACCEPTED');
    await logged(second, 'PENDING');
  });

  test('that is a notification is updated in place, and only text typed at it is logged', async () => {
    const session = 'progress';
    const open = await ask(sampleMessage('blocking'), { session });
    const first = await ask(notification('n', '10%'), { session });
    expect(await ask(notification('n', '90%'), { session })).toMatchObject({
      id: first.id,
      state: 'DELIVERED',
    });
    expect((await alice.inbox.item(first.id)).message.params.shape.value).toBe('90%');
    expect(await codeOf(alice.inbox.answer(first.id, { value: '90%' }))).toBe('INVALID_ANSWER');
    expect((await alice.inbox.answer(first.id, { dismiss: true })).message).toBeUndefined();
    expect((await alice.inbox.list()).items.map(({ id }) => id)).not.toContain(first.id);

    const second = await ask(notification('n', 'Done'), { session });
    await alice.inbox.answer(second.id, { text: 'Thanks.' });
    expect((await agent.approvals.question(second.id)).response.result).toMatchObject({
      value: 'Thanks.',
      context: { resolves: [] },
    });
    await logged(open, 'PENDING', 'USER_INITIATED');
  });

  test('that is malformed, too large or poses as a confirmation is refused with the cause', async () => {
    const posing = sampleMessage('p');
    posing.params.hacp = null;
    const deep = (depth) =>
      depth === 0
        ? { type: 'SYMBOLIC' }
        : { type: 'COMPOSITE', fields: [{ key: 'k', shape: deep(depth - 1) }] };
    for (const [message, code, cause] of [
      [posing, 'MALFORMED_MESSAGE', 'params.hacp'],
      [sampleMessage('p', { type: 'CONTINUOUS', min: 2, max: 1 }), 'MALFORMED_SHAPE', 'shape'],
      [sampleMessage('p', deep(APPROVAL_LIMITS.shapeDepth + 1)), 'TOO_LARGE', 'shape'],
      [
        sampleMessage('p', { type: 'SYMBOLIC', value: 'x'.repeat(APPROVAL_LIMITS.messageBytes) }),
        'TOO_LARGE',
        'bytes',
      ],
      [
        { jsonrpc: '2.0', id: 'p', result: { usedProposal: true, value: 'red' } },
        'MALFORMED_MESSAGE',
        'method',
      ],
    ])
      await expect(ask(message)).rejects.toMatchObject({ code, message: expect.stringContaining(cause) });
    expect(await codeOf(ask(undefined, { person: agent.id }))).toBe('BAD_BODY');
  });
});

test('silence is no consent: a request expires, and so does a proposal whose Mandate would have', async () => {
  const [question, unwatched] = [
    await ask(undefined, { expiresInSeconds: 1 }),
    await ask(undefined, { expiresInSeconds: 1 }),
  ];
  const notAfter = fromNow(HOUR);
  expect((await propose({ mandate: { audience: [AUDIENCE], notAfter } })).expiresAt).toBe(notAfter);
  expect(await agent.approvals.question(question.id, { wait: 25 })).toMatchObject({
    state: 'EXPIRED',
    response: { error: { code: -32002 } },
  });
  expect(await codeOf(alice.inbox.answer(question.id, { value: 'red' }))).toBe('ALREADY_ANSWERED');
  await logged(question, 'EXPIRED');
  await logged(unwatched, 'EXPIRED');
});

test('a repeat is the same proposal while it is pending, and for good under its key', async () => {
  const send = (idempotencyKey, rationale = 'Again', { approvals } = agent) =>
    approvals.propose(sampleProposal(alice, { rationale }), { idempotencyKey });
  const ids = (await Promise.all([send('k'), send('k'), send(), send('other')])).map(({ id }) => id);
  expect(new Set(ids).size).toBe(1);
  await agent.approvals.cancelProposal(ids[0]);
  for (const key of ['k', 'other']) expect(await send(key)).toMatchObject({ id: ids[0], state: 'CANCELLED' });
  expect(await codeOf(send('k', 'Something else'))).toBe('IDEMPOTENCY_CONFLICT');
  expect(await codeOf(send('k'.repeat(256)))).toBe('BAD_REQUEST');
  for (const fresh of [await send(), await send('k', 'Again', stranger)]) expect(fresh.id).not.toBe(ids[0]);
});

test('the inbox comes in pages, newest first', async () => {
  const ids = [];
  for (let i = 0; i < 3; i++) ids.unshift((await ask(undefined, { person: bob.id })).id);
  const first = await bob.inbox.list({ limit: 2 });
  const rest = await bob.inbox.list({ limit: 2, cursor: first.next });
  expect([[...first.items, ...rest.items].map(({ id }) => id), rest.next]).toEqual([ids, null]);
  expect(await codeOf(bob.inbox.list({ cursor: 'x' }))).toBe('BAD_QUERY');
});

describe('access', () => {
  test("another agent's or person's request is not found, and sessions are not shared", async () => {
    const [proposal, question] = [await propose(), await ask(undefined, { session: 'same' })];
    const { approvals } = stranger;
    const shown = await alice.shown(proposal.id);
    const codes = await Promise.all(
      [
        approvals.proposal(proposal.id, { wait: 25 }),
        approvals.cancelProposal(proposal.id),
        approvals.question(question.id),
        approvals.cancelQuestion(question.id),
        approvals.ask({ person: alice.id, session: 'same', message: cancelOf('q') }),
        agent.approvals.question(proposal.id),
        agent.approvals.question('ques_\0'),
        bob.inbox.item(question.id),
        bob.inbox.change(proposal.id, shown, { constraints: { maxQuantity: 1 } }),
        service.inboxOf(agent).answer(question.id, { value: 'red' }),
      ].map(codeOf),
    );
    expect(new Set(codes)).toEqual(new Set(['NOT_FOUND']));
    const others = [
      await coopSessionOf(
        approvals,
        await approvals.ask({ person: alice.id, session: 'same', message: sampleMessage('x') }),
      ),
      await coopSessionOf(
        agent.approvals,
        await ask(sampleMessage('x'), { session: 'same', person: bob.id }),
      ),
    ];
    expect(others).not.toContain(await coopSessionOf(agent.approvals, question));
  });

  test("only an agent's token asks, and no token answers", async () => {
    const { ledger, http } = service;
    const statusWith = async (token, path = '/v1/questions/ques_1') => (await http(path, { token })).status;
    const tokens = [null, 'hlt_unknown', undefined, await ledger.token(['writer'], [agent.id]), agent.token];
    expect(await Promise.all(tokens.map((token) => statusWith(token)))).toEqual([401, 401, 403, 403, 404]);
    expect([await statusWith(agent.token, '/v1/inbox'), await statusWith(undefined, '/v1/inbox')]).toEqual([
      401, 401,
    ]);
    expect(await statusWith(agent.token, '/metrics')).toBe(403);
  });

  test('a signature covers one call, to this service, at about this time', async () => {
    const { id } = await ask();
    const target = `/v1/inbox/requests/${id}/answer`;
    const statusOf = async (signed, signer = alice) =>
      (await signedCall(service, signer, target, { value: 'red' }, signed)).status;
    for (const signed of [
      { json: { value: 'green' } },
      { target: '/v1/inbox' },
      { method: 'GET' },
      { origin: 'https://other.example' },
      { at: new Date(fromNow(-HOUR)) },
      { at: new Date(fromNow(HOUR)) },
    ])
      expect(await statusOf(signed)).toBe(401);
    expect([await statusOf({}, party('nobody')), await statusOf({}, { ...alice, sign: agent.sign })]).toEqual(
      [401, 401],
    );
    expect((await signedCall(service, alice, target, { value: 'x'.repeat(300_000) })).status).toBe(413);
    expect(await statusOf({ origin: service.publicUrl })).toBe(200);
  });

  test('a compromised key answers nothing more, and its open wait learns nothing', async () => {
    const carol = await service.person();
    const { id } = await ask(undefined, { person: carol.id });
    const waiting = codeOf(carol.inbox.list({ since: (await carol.inbox.list()).version, wait: 25 }));
    await service.ledger.client.markKeyCompromised({
      verificationMethod: carol.verificationMethod,
      reason: 'Lost.',
    });
    expect(await codeOf(carol.inbox.answer(id, { value: 'red' }))).toBe('KEY_COMPROMISED');
    await eventually(async () => expect(await codeOf(carol.inbox.list())).toBe('KEY_COMPROMISED'));
    await ask(undefined, { person: carol.id });
    expect(await waiting).toBe('KEY_COMPROMISED');
  });
});

test('a caller that hangs up stops waiting', async () => {
  const hangUp = new AbortController();
  const waiting = codeOf(agent.approvals.question((await ask()).id, { wait: 25, signal: hangUp.signal }));
  await metricBecomes(service, 'waiting_calls{for="request"}', 1);
  hangUp.abort();
  await waiting;
  await metricBecomes(service, 'waiting_calls{for="request"}', 0);
  await metricBecomes(service, 'refusals_total{code="REQUEST_INCOMPLETE"}', 1);
});

test('the service describes itself', async () => {
  for (const path of ['/healthz', '/readyz', '/docs'])
    expect((await service.http(path, { token: null })).status).toBe(200);
  const { paths } = (await service.http('/openapi.json')).json;
  expect(paths['/v1/proposals'].post.security).toEqual([{ token: [] }]);
  expect(paths['/v1/inbox/requests/{id}/signatures'].post.security).toEqual([{ person: [] }]);
});

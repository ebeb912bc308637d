import { digestOf, signRecord } from '#hacp';
import {
  act,
  AUDIENCE,
  fromNow,
  HOUR,
  mandate,
  party,
  receipt,
  revoke,
  story,
  usd,
} from '../support/cast.js';
import { outcome, reservation, review } from '../support/extensions.js';
import { start } from '../support/in-process.js';
import { newPlace } from '../support/ledger.js';

const place = await newPlace();
const ledger = await start(place);
const replica = await start(place);

/** A logged chain under a total of 250, and ways to spend it. */
async function budget(terms = {}) {
  const cast = await story({ constraints: { maxTotalAmount: usd('250.00') }, ...terms });
  await ledger.load(cast);
  const reserve = async (envelope, at = ledger, verifier = cast.airline) =>
    at.http('/v1/reservations', { json: { envelope, reservation: await reservation(envelope, verifier) } });
  return {
    ...cast,
    reserve,
    order: (value = '100.00', terms = {}) => act(cast.child, cast.sub, { amount: usd(value) }, terms),
    used: async (at = ledger) => (await at.client.usage(cast.decision.id)).used.amount.value,
  };
}
const answerOf = ({ status, json }) => (status < 300 ? status : `${status} ${json.code}`);

test('a total holds across replicas, and each sees what the other granted and gave back', async () => {
  const { airline, decision, order, reserve, used } = await budget();
  const [first, second, third] = [await order(), await order(), await order()];
  // The second envelope is logged well before its reservation, which the other replica must find out from the bytes.
  await ledger.load({}, second, await order());
  const size = await ledger.size();

  const granted = await ledger.client.reserve(first, await reservation(first, airline));
  expect(granted).toMatchObject({ index: size + 1, leaf: { kind: 'reservation' } });
  expect((await reserve(second, replica)).json.index).toBe(size + 2);
  const refused = await reserve(third);
  expect(answerOf(refused)).toBe('409 BUDGET_EXCEEDED');
  expect(refused.json.detail).not.toMatch(/\d/);
  expect(await ledger.size()).toBe(size + 3);

  const again = await replica.client.reserve(first, await reservation(first, airline));
  expect(again).toMatchObject({ index: granted.index, record: { actionDigest: digestOf(first) } });

  await replica.client.record(await outcome(first, airline, 'SUCCEEDED', usd('49.99')));
  expect(answerOf(await reserve(third))).toBe(201);
  expect(await replica.client.usage(decision.id)).toEqual({
    limits: { maxTotalAmount: usd('250.00') },
    used: { amount: usd('249.99'), quantity: 0, uses: 3 },
    left: { amount: usd('0.01') },
  });

  const failures = [await outcome(second, airline, 'FAILED'), await outcome(second, airline, 'FAILED')];
  await ledger.load({}, ...failures, await outcome(first, airline, 'FAILED'));
  expect([await used(), await used(replica)]).toEqual(['149.99', '149.99']);
  expect(answerOf(await reserve(second))).toBe('409 ALREADY_SETTLED');
});

test('a revocation on one replica stops reservations on another that has the chain cached', async () => {
  const { alice, root, order, reserve } = await budget();
  const envelope = await order('1');
  expect(answerOf(await reserve(envelope, replica))).toBe(201);
  await ledger.client.record(await revoke(root, alice));
  expect(answerOf(await reserve(await order('1'), replica))).toBe('409 MANDATE_REVOKED');
  expect(answerOf(await reserve(envelope, replica))).toBe('409 MANDATE_REVOKED');
});

test('so does one that hundreds of other revocations have followed', async () => {
  const { alice, airline, root, order, reserve } = await budget();
  expect(answerOf(await reserve(await order('1')))).toBe(201);
  const others = await Promise.all(
    Array.from({ length: 260 }, (_, i) => revoke({ id: `absent-${i}` }, airline)),
  );
  await ledger.load({}, await revoke(root, alice), ...others);
  expect(answerOf(await reserve(await order('1')))).toBe('409 MANDATE_REVOKED');
});

test('a scheduled revocation binds once any replica has reported it in force, whatever this clock says', async () => {
  const { alice, root, order, reserve } = await budget();
  const effectiveAt = fromNow(HOUR);
  await ledger.client.record(await revoke(root, alice, { effectiveAt }));
  expect(answerOf(await reserve(await order('1')))).toBe(201);
  const reach = (time) => ledger.stores.state.updateTable('clock').set({ reached: time }).execute();
  await reach(Date.parse(effectiveAt));
  expect(answerOf(await reserve(await order('1')))).toBe('409 MANDATE_REVOKED');
  await reach(0);
});

test('a refusal for a scheduled revocation stores its time, so that no slower clock grants afterwards', async () => {
  const { alice, root, order, reserve } = await budget();
  const { proof, ...terms } = await revoke(root, alice);
  const effectiveAt = fromNow(-1000);
  await ledger.client.record(await signRecord({ ...terms, createdAt: fromNow(-HOUR), effectiveAt }, alice));
  expect(answerOf(await reserve(await order('1')))).toBe('409 MANDATE_REVOKED');
  const { reached } = await ledger.stores.state.selectFrom('clock').selectAll().executeTakeFirst();
  expect(reached).toBe(Date.parse(effectiveAt));
});

test('a malformed request names its fault, no other route takes a reservation, and nothing is logged', async () => {
  const { airline, sub, order } = await budget();
  const envelope = await order();
  const good = await reservation(envelope, airline);
  const orphan = await act({ id: 'never-logged' }, sub);
  const size = await ledger.size();
  for (const [json, answer, detail] of [
    [[], '422 BAD_BODY', 'expected object'],
    [{ envelope }, '422 BAD_BODY', 'reservation'],
    [{ envelope, reservation: good, more: 1 }, '422 BAD_BODY', 'more'],
    [{ envelope: good, reservation: envelope }, '422 TYPE_NOT_SUPPORTED', 'envelope: type must be'],
    [
      { envelope, reservation: await outcome(envelope, airline) },
      '422 TYPE_NOT_SUPPORTED',
      'reservation: type',
    ],
    [{ envelope: await order(), reservation: good }, '422 BAD_BODY', 'actionDigest'],
    [{ envelope: { ...envelope, nonce: 'x' }, reservation: good }, '422 SIGNATURE_INVALID', 'envelope:'],
    [
      { envelope: { ...envelope, proof: { ...envelope.proof, copy: 2 } }, reservation: good },
      '422 PROOF_MALFORMED',
      'envelope:',
    ],
    [{ envelope, reservation: { ...good, id: 'x' } }, '422 SIGNATURE_INVALID', 'reservation:'],
    [{ envelope, reservation: await reservation(envelope, party('new')) }, '422 UNKNOWN_KEY', 'reservation:'],
    [
      { envelope: orphan, reservation: await reservation(orphan, airline) },
      '422 ACTION_DENIED',
      'OBJECT_NOT_FOUND',
    ],
    [{ envelope: { ...envelope, pad: 'x'.repeat(600_000) }, reservation: good }, '413 TOO_LARGE', 'limit'],
  ]) {
    const response = await ledger.http('/v1/reservations', { json });
    expect([answerOf(response), response.json.detail]).toEqual([answer, expect.stringContaining(detail)]);
  }
  const twice = `{"envelope":{},${JSON.stringify({ envelope, reservation: good }).slice(1)}`;
  expect(answerOf(await ledger.http('/v1/reservations', { body: twice }))).toBe('400 DUPLICATE_MEMBER');
  const json = { envelope, reservation: good };
  expect(
    (await ledger.http('/v1/reservations', { json, token: await ledger.token(['reader']) })).status,
  ).toBe(403);
  expect(answerOf(await ledger.post(good))).toBe('422 TYPE_NOT_SUPPORTED');
  expect(await ledger.client.recordLines([JSON.stringify(good)])).toMatchObject([
    { code: 'TYPE_NOT_SUPPORTED' },
  ]);
  expect(await ledger.size()).toBe(size);
});

test('usage goes to the owners and to holders at or above, and to anyone else an id looks absent', async () => {
  const { alice, agent, sub, airline, decision, root, child } = await budget();
  const mallory = party('mallory');
  const forged = await mandate(root, mallory, mallory);
  await ledger.load({ parties: [mallory] }, forged);
  const absent = await ledger.http('/v1/usage/absent');
  async function seenBy(token) {
    const seen = [];
    for (const [name, { id }] of Object.entries({ decision, root, child, forged })) {
      const { status, text } = await ledger.http(`/v1/usage/${encodeURIComponent(id)}`, { token });
      if (status === 200) seen.push(name);
      else expect([status, text]).toEqual([404, absent.text]);
    }
    return seen.join();
  }
  const everything = 'decision,root,child,forged';
  for (const [roles, parties, seen] of [
    [['reader'], undefined, everything],
    [['reader'], [alice.id], everything],
    [['reader', 'registrar'], ['did:web:alice.example'], everything],
    [['reader', 'registrar'], ['did:web:other.example'], ''],
    [['reader'], [agent.id], 'root,child'],
    [['agent'], [sub.id], 'child'],
    [['reader'], [airline.id, AUDIENCE], ''],
    [['reader'], [mallory.id], ''],
  ])
    expect([roles, parties, await seenBy(await ledger.token(roles, parties))]).toEqual([
      roles,
      parties,
      seen,
    ]);
  const token = await ledger.token(['writer', 'status', 'feed']);
  expect((await ledger.http(`/v1/usage/${decision.id}`, { token })).status).toBe(403);
});

test('the reviews that count are given to those whom they concern, and keep a stale envelope reservable', async () => {
  const { alice, agent, sub, airline, order, reserve } = await budget();
  const { proof, ...fresh } = await order();
  const stale = await signRecord({ ...fresh, createdAt: fromNow(-HOUR) }, sub);
  const asked = await receipt(stale, airline, { verdict: 'REVIEW' });
  const approval = await review(asked, alice);
  await ledger.load({}, await review(asked, agent, 'REFUSED'));
  expect((await reserve(stale)).json).toMatchObject({
    code: 'ACTION_DENIED',
    reasonCodes: ['ACTION_TOO_OLD'],
  });
  await ledger.load({}, approval, await review(asked, alice, 'REFUSED'));
  expect(await ledger.client.reviews(digestOf(stale))).toEqual([]);
  expect(answerOf(await reserve(stale, replica))).toBe(201);
  expect(await replica.client.reviews(digestOf(stale))).toEqual([approval]);

  const path = `/v1/reviews?actionDigest=${digestOf(stale)}`;
  for (const [roles, parties, count] of [
    [['reader'], [alice.id], 1],
    [['reader', 'registrar'], ['did:web:alice.example'], 1],
    [['agent'], [sub.id], 1],
    [['reader'], [airline.id], 1],
    [['reader'], [agent.id], 0],
  ]) {
    const { json } = await ledger.http(path, { token: await ledger.token(roles, parties) });
    expect([parties, json.items.length]).toEqual([parties, count]);
  }
  expect(answerOf(await ledger.http('/v1/reviews?actionDigest=x'))).toBe('400 BAD_QUERY');
});

test('the routes are announced, and reservations are counted', async () => {
  const { order, reserve } = await budget();
  await reserve(await order());
  expect((await ledger.http('/.well-known/hacp-ledger.json')).json.features).toEqual(
    expect.arrayContaining(['totals', 'reviews']),
  );
  expect(Object.keys((await ledger.http('/openapi.json')).json.paths)).toEqual(
    expect.arrayContaining(['/v1/reservations', '/v1/usage/{id}', '/v1/reviews']),
  );
  expect((await ledger.http('/metrics')).text).toMatch(
    /hacp_ledger_reservations_total\{result="granted"\} [1-9]/,
  );
});

test("a stranger's Mandate under a hidden chain gets the same refusal, whatever it guesses of that chain", async () => {
  const { decision, root, reserve } = await budget();
  const stranger = party('stranger', { audiences: [AUDIENCE] });
  await ledger.register([stranger]);
  const guesses = [
    { constraints: { maxTotalAmount: usd('250.00') } },
    { constraints: { maxTotalAmount: usd('250.01') } },
    { audience: [AUDIENCE, 'https://other.example'] },
    { permissions: ['boat.book'] },
    { notAfter: '2999-01-01T00:00:00Z' },
  ];
  for (const above of [decision, root]) {
    const answers = new Set();
    for (const terms of guesses) {
      const own = await mandate(above, stranger, stranger, terms);
      await ledger.client.record(own);
      const { json } = await reserve(await act(own, stranger), ledger, stranger);
      answers.add(`${json.code} ${json.reasonCodes} ${json.detail}`);
    }
    expect([...answers]).toEqual([expect.stringMatching(/^ACTION_DENIED/)]);
  }
});

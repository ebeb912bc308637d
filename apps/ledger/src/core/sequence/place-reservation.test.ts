import { createReview, signRecord } from '#hacp';
import { emptyLogState, recordedChainOf } from '#kinds';
import { contentOf, LIMITS, usageOf, walkChain } from '#rules';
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
} from '../../../../../test/support/cast.js';
import { outcome, reservation, review } from '../../../../../test/support/extensions.js';
import { submissionOf } from '../format/submission.js';
import { Trees } from '../format/trees.js';
import { Batch } from './batch.js';
import { place } from './place.js';

const OTHER = 'https://other.example';
const [alice, acme, agent, sub, mallory] = ['alice', 'acme', 'agent', 'sub', 'mallory'].map((name) =>
  party(name),
);
const [air, twin, other] = [AUDIENCE, AUDIENCE, OTHER].map((name) => party('shop', { audiences: [name] }));
const TOTALS = { maxTotalAmount: usd('250'), maxTotalQuantity: 10, maxUses: 3 };

const keyChange = ({ verificationMethod }, change, effectiveAt = fromNow(-HOUR)) => ({
  kind: 'key-change',
  record: { verificationMethod, change, effectiveAt, reason: 'why' },
});
const resigned = ({ proof, ...payload }, signer, terms) => signRecord({ ...payload, ...terms }, signer);

/** A log with a chain of two Mandates. Everything after that falls into the same batch. */
async function given({ constraints = TOTALS, intent = {}, child: childTerms = {} } = {}) {
  const decision = await decide(alice, {
    principal: { id: alice.id, type: 'HUMAN', organization: acme.id },
    intent: { type: 'flight.book', statement: 'Book.', ...intent },
    constraints,
  });
  const root = await mandate(decision, alice, agent);
  const child = await mandate(root, agent, sub, childTerms);
  const log = { ...emptyLogState(), now: Date.now() };
  const batch = new Batch(new Trees(), fromNow(0));
  const submit = (item) => submissionOf(item.kind ? item : contentOf(item), 'test');
  const answerOf = (result) =>
    result.reasonCodes?.join() ?? result.code ?? (result.leaf ? 'recorded' : 'repeat');
  const record = (item) => answerOf(place(submit(item), log, batch));
  const keys = [alice, acme, agent, sub, mallory, air, twin, other].map(({ key }) => ({
    kind: 'key',
    record: key,
  }));
  for (const item of [...keys, decision, root, child]) expect(record(item)).toBe('recorded');

  async function reserve(envelope, verifier = air, signed = undefined) {
    const records = envelope.mandateRef === root.id ? [decision, root] : [decision, root, child];
    const authority = recordedChainOf(
      walkChain(envelope.mandateRef, (id) => log.links.get(id)),
      records,
    );
    const reserves = { envelope: submit(envelope), authority, authorityBytes: 0 };
    const submission = { ...submit(signed ?? (await reservation(envelope, verifier))), reserves };
    const before = [batch.nextIndex, used()];
    const answer = answerOf(place(submission, log, batch));
    if (answer !== 'recorded') expect([batch.nextIndex, used()]).toEqual(before);
    return answer;
  }
  function used({ id, constraints } = decision) {
    const { amount, quantity, uses } = usageOf(
      constraints,
      log.budgets.usedUnder(log.links.get(id).index),
    ).used;
    return [amount?.value, quantity, uses];
  }
  const order = (value = '100', more = {}) => act(child, sub, { amount: usd(value), quantity: 1, ...more });
  return { decision, root, child, log, batch, record, reserve, used, order };
}

test('a grant logs the envelope only if the log lacks it, and a reservation alone is never taken', async () => {
  const { batch, order, record, reserve } = await given();
  const [fresh, logged, start] = [await order(), await order(), batch.nextIndex];
  const signed = await reservation(fresh, air);
  expect([record(signed), await reserve(fresh, air, signed), batch.nextIndex - start]).toEqual([
    'TYPE_NOT_SUPPORTED',
    'recorded',
    2,
  ]);
  expect([record(logged), await reserve(logged), batch.nextIndex - start]).toEqual([
    'recorded',
    'recorded',
    4,
  ]);
  expect([record(signed), record(fresh)]).toEqual(['TYPE_NOT_SUPPORTED', 'repeat']);
  expect(await reserve(await order(), air, signed)).toBe('TYPE_NOT_SUPPORTED');
});

test('an envelope that the log would not take stops its reservation', async () => {
  const { order, reserve } = await given();
  expect(await reserve(await resigned(await order(), sub, { id: 'x'.repeat(LIMITS.idBytes + 1) }))).toBe(
    'TOO_LARGE',
  );
});

test.each([
  ['the amount', [['249.9'], ['0.1']], [`0.${'0'.repeat(29)}1`]],
  [
    'the quantity',
    [
      ['1', { quantity: 9.7 }],
      ['1', { quantity: '0.3' }],
    ],
    ['1', { quantity: 0.000001 }],
  ],
  ['the uses', [['0'], ['0'], ['0']], ['0']],
])('%s may be reached exactly, and not passed', async (_, within, over) => {
  const { order, reserve } = await given();
  for (const terms of within) expect(await reserve(await order(...terms))).toBe('recorded');
  expect(await reserve(await order(...over))).toBe('BUDGET_EXCEEDED');
});

test('every link counts: a lowered total binds below it, and the one above binds both agents', async () => {
  const { root, child, order, reserve, used } = await given({
    child: { constraints: { ...TOTALS, maxTotalAmount: usd('100') } },
  });
  const byAgent = (value) => act(root, agent, { amount: usd(value), quantity: 1 });
  expect([await reserve(await order('60')), await reserve(await order('41'))]).toEqual([
    'recorded',
    'BUDGET_EXCEEDED',
  ]);
  expect([await reserve(await byAgent('160')), await reserve(await order('40'))]).toEqual([
    'recorded',
    'BUDGET_EXCEEDED',
  ]);
  expect([used(), used(child)]).toEqual([
    ['220.00', 2, 2],
    ['60.00', 1, 1],
  ]);
});

test('with no total a reservation is granted, and sums may outgrow any one amount', async () => {
  const { order, reserve, used } = await given({ constraints: {} });
  for (let i = 0; i < 3; i++)
    expect(await reserve(await order('1', { quantity: `5${'0'.repeat(59)}` }))).toBe('recorded');
  expect(used()).toEqual([undefined, `15${'0'.repeat(59)}`, 3]);
});

test('a long currency is kept in no fact, since each outcome makes the sequencer read that again', async () => {
  const { log, order, reserve, record, used } = await given({ constraints: { maxUses: 1 } });
  const amount = { currency: 'X'.repeat(100_000), value: '1' };
  const envelope = await order('1', { amount });
  expect(await reserve(envelope)).toBe('recorded');
  expect(JSON.stringify(log.budgets.takeChanges()).length).toBeLessThan(1000);
  expect(record(await outcome(envelope, air, 'SUCCEEDED', amount))).toBe('TOO_LARGE');
  expect([record(await outcome(envelope, air, 'FAILED')), used()[2]]).toEqual(['recorded', 0]);
});

describe('what is denied', () => {
  const at = (target) => ({
    action: { type: 'flight.book', target, parameters: { amount: usd('1'), quantity: 1 } },
  });
  test.each(
    [
      ['MANDATE_SUBJECT_MISMATCH', {}, ({ child }) => act(child, mallory)],
      ['TARGET_MISMATCH', {}, ({ child }) => act(child, sub, {}, at(`${AUDIENCE}.evil.example/x`))],
      ['CONSTRAINT_ESCALATION', { child: { constraints: {} } }],
      ['CONSTRAINT_ESCALATION', { child: { constraints: { ...TOTALS, maxUses: 4 } } }],
      [
        'CONSTRAINT_ESCALATION',
        {
          constraints: { maxAmount: usd('1') },
          child: { constraints: { maxAmount: usd(`1.${'0'.repeat(20)}1`) } },
        },
      ],
      // Each of many children would get 3 uses, under a limit that nothing can be counted against.
      ['CONSTRAINT_ESCALATION', { constraints: { maxUses: [3] }, child: { constraints: { maxUses: 3 } } }],
      [
        'CONSTRAINT_ESCALATION',
        {
          constraints: { maxTotalAmount: [usd('250')] },
          child: { constraints: { maxTotalAmount: usd('250') } },
        },
      ],
      ['DELEGATION_IDENTITY_DISCONTINUITY', { child: { issuer: mallory.id } }],
      ['MANDATE_EXPIRED', { child: { notAfter: fromNow(-HOUR) } }],
      [
        'ACTION_OUT_OF_SCOPE',
        {},
        ({ child }) => act(child, sub, {}, { action: { ...at(AUDIENCE).action, type: 'boat.book' } }),
      ],
      ['INTENT_PARAMETER_MISMATCH:quantity', { intent: { parameters: { quantity: 2 } } }],
      ['CONSTRAINT_VIOLATION:maxAmount', { constraints: { maxAmount: usd('99') } }],
      ['CONSTRAINT_VIOLATION:notAfter', { constraints: { notAfter: fromNow(-HOUR) } }],
      ['CONSTRAINT_VIOLATION:maxTotalAmount', {}, ({ order }) => order('-1')],
      [
        'CONSTRAINT_VIOLATION:maxTotalAmount',
        {},
        ({ order }) => order('1', { amount: { currency: 'EUR', value: '1' } }),
      ],
      [
        'CONSTRAINT_VIOLATION:maxTotalQuantity',
        {},
        ({ order }) => order('1', { quantity: null, maxTotalQuantity: 10 }),
      ],
      ['CONSTRAINT_VIOLATION:maxUses', { constraints: { maxUses: 'many' } }],
      [
        'ACTION_TOO_OLD',
        {},
        async ({ order }) => resigned(await order(), sub, { createdAt: fromNow(-HOUR) }),
      ],
      [
        'ACTION_CREATED_IN_FUTURE',
        {},
        async ({ order }) => resigned(await order(), sub, { createdAt: fromNow(HOUR) }),
      ],
    ].map(([code, terms, make = ({ order }) => order()]) => [code, terms, make]),
  )('%s (%#)', async (code, terms, make) => {
    const log = await given(terms);
    expect(await log.reserve(await make(log))).toBe(code);
  });

  test('a receiver that the Mandate does not name, or whose key lacks the audience', async () => {
    const { order, reserve } = await given();
    const envelope = await order();
    expect(await reserve(envelope, other)).toBe('AUDIENCE_MISMATCH');
    for (const verifier of [other, sub])
      expect(
        await reserve(envelope, verifier, await reservation(envelope, verifier, { audience: AUDIENCE })),
      ).toBe('SIGNER_NOT_AUTHORIZED');
  });

  test("a domain's own constraints, intervals and whatever needs a review are left to the receiver", async () => {
    const window = '2027-03-01/2027-03-31';
    const constraints = { ...TOTALS, cabin: 'ECONOMY', seats: 4, maxAmount: { currency: 'EUR', value: '1' } };
    const { order, reserve } = await given({
      intent: { parameters: { date: window } },
      constraints,
      child: { constraints: { ...constraints, seats: 2 } },
    });
    expect(await reserve(await order('1', { date: '2027-03-05', cabin: 'BASIC' }))).toBe('recorded');
  });
});

describe('a reservation, and its repeat, after', () => {
  test.each([
    ['a revocation of the Decision', ({ decision }) => revoke(decision, acme), 'MANDATE_REVOKED'],
    ['a revocation of the last Mandate', ({ child }) => revoke(child, agent), 'MANDATE_REVOKED'],
    ["a stranger's revocation", ({ root }) => revoke(root, mallory), undefined],
    [
      'a revocation that is not due',
      ({ root }) => revoke(root, alice, { effectiveAt: fromNow(HOUR) }),
      undefined,
    ],
    [
      'one that is',
      async ({ root }) =>
        resigned(await revoke(root, alice), alice, {
          createdAt: fromNow(-2 * HOUR),
          effectiveAt: fromNow(-HOUR),
        }),
      'MANDATE_REVOKED',
    ],
    [
      'the revocation of a party',
      () => ({ kind: 'party-revocation', record: { party: sub.id, reason: 'why', effectiveAt: fromNow(0) } }),
      'MANDATE_REVOKED',
    ],
    ["the compromise of an issuer's key", () => keyChange(agent, 'compromised'), 'MANDATE_REVOKED'],
    [
      "a backdated retirement of an issuer's key",
      () => keyChange(agent, 'retired'),
      'MANDATE_SIGNER_NOT_AUTHORIZED',
    ],
    [
      "the compromise of the envelope's key",
      () => keyChange(sub, 'compromised'),
      'ACTION_SIGNER_NOT_AUTHORIZED',
    ],
    ["the retirement of the envelope's key", () => keyChange(sub, 'retired'), 'ACTION_SIGNER_NOT_AUTHORIZED'],
    ["the compromise of the receiver's key", () => keyChange(air, 'compromised'), 'KEY_COMPROMISED'],
    ["the retirement of the receiver's key", () => keyChange(air, 'retired'), 'KEY_RETIRED'],
  ])('%s', async (_, make, refusal) => {
    const log = await given();
    const first = await log.order();
    await log.reserve(first);
    expect(log.record(await make(log))).toBe('recorded');
    expect([await log.reserve(await log.order()), await log.reserve(first)]).toEqual([
      refusal ?? 'recorded',
      refusal ?? 'repeat',
    ]);
  });
});

test('a repeat succeeds though the total is full, the envelope stale and the key retired, but only for its verifier', async () => {
  const { log, order, record, reserve } = await given();
  const envelope = await order('250');
  const signed = await reservation(envelope, air);
  await reserve(envelope, air, signed);
  log.now += HOUR;
  expect([await reserve(envelope), await reserve(envelope, twin)]).toEqual(['repeat', 'ALREADY_RESERVED']);
  record(keyChange(air, 'retired', fromNow(1000)));
  expect(await reserve(envelope, air, signed)).toBe('repeat');
});

describe('outcomes', () => {
  const [WHOLE, NONE] = [
    ['100.00', 1, 1],
    ['0.00', 0, 0],
  ];
  test.each([
    [[['FAILED']], NONE],
    [[['FAILED'], ['FAILED']], NONE],
    [[['UNKNOWN']], WHOLE],
    [[['UNKNOWN', '1']], WHOLE],
    [[['UNKNOWN'], ['FAILED']], NONE],
    [[['SUCCEEDED'], ['FAILED']], WHOLE],
    [[['SUCCEEDED'], ['UNKNOWN'], ['FAILED']], WHOLE],
    [
      [['SUCCEEDED', '60.5'], ['SUCCEEDED', '1'], ['FAILED']],
      ['60.50', 1, 1],
    ],
  ])('%j leave %j used, and end repeats', async (outcomes, expected) => {
    const { child, order, record, reserve, used } = await given();
    const envelope = await order();
    await reserve(envelope);
    for (const [result, value] of outcomes)
      expect(record(await outcome(envelope, air, result, value && usd(value)))).toBe('recorded');
    expect([used(), used(child), await reserve(envelope)]).toEqual([expected, expected, 'ALREADY_SETTLED']);
  });

  test("another's outcome frees nothing, blocks nothing, and learns nothing of the amount", async () => {
    const { order, record, reserve, used } = await given();
    const envelope = await order();
    expect([record(await outcome(envelope, twin, 'FAILED')), await reserve(envelope)]).toEqual([
      'recorded',
      'recorded',
    ]);
    expect(record(await outcome(envelope, mallory, 'FAILED', usd('101')))).toBe('recorded');
    expect([used(), await reserve(envelope)]).toEqual([WHOLE, 'repeat']);
  });

  test('one that overtakes its reservation ends the envelope, unless it is UNKNOWN', async () => {
    const { order, record, reserve } = await given();
    const [failed, unknown] = [await order(), await order()];
    for (const each of [await outcome(failed, air, 'FAILED'), await outcome(unknown, air, 'UNKNOWN')])
      record(each);
    expect([await reserve(failed), await reserve(unknown), await reserve(unknown)]).toEqual([
      'ALREADY_SETTLED',
      'recorded',
      'repeat',
    ]);
  });

  test('a higher final amount, or another currency, is refused and settles nothing', async () => {
    const { order, record, reserve } = await given();
    const envelope = await order();
    await reserve(envelope);
    for (const amount of [usd('100.01'), { currency: 'EUR', value: '1' }])
      expect(record(await outcome(envelope, air, 'SUCCEEDED', amount))).toBe('FINAL_AMOUNT_INVALID');
    expect(await reserve(envelope)).toBe('repeat');
  });
});

describe('reviews', () => {
  const lapsed = (asked) =>
    createReview(asked, { reviewer: alice.id, answer: 'APPROVED', notAfter: fromNow(-HOUR) }, alice);
  test.each([
    ["the principal's approval", (asked) => [review(asked, alice)], 'recorded'],
    ["the organization's approval", (asked) => [review(asked, acme)], 'recorded'],
    ["the agent's own approval", (asked) => [review(asked, sub)], 'ACTION_TOO_OLD'],
    [
      'an approval that has lapsed, and a second',
      (asked) => [lapsed(asked), review(asked, alice)],
      'ACTION_TOO_OLD',
    ],
    [
      "a stranger's refusal first",
      (asked) => [review(asked, mallory, 'REFUSED'), review(asked, alice)],
      'recorded',
    ],
    ['a refusal first', (asked) => [review(asked, acme, 'REFUSED'), review(asked, alice)], 'HUMAN_REFUSED'],
    ['a refusal second', (asked) => [review(asked, alice), review(asked, acme, 'REFUSED')], 'recorded'],
    [
      'a refusal of another Receipt',
      (asked) => [review(asked, alice), review({ ...asked, id: 'x' }, alice, 'REFUSED')],
      'HUMAN_REFUSED',
    ],
    [
      'an approval by a key since compromised, and a second',
      (asked) => [review(asked, acme), keyChange(acme, 'compromised'), review(asked, alice)],
      'ACTION_TOO_OLD',
    ],
  ])('a stale envelope with %s', async (_, make, expected) => {
    const { order, record, reserve } = await given();
    const stale = await resigned(await order(), sub, { createdAt: fromNow(-HOUR) });
    for (const item of make(await receipt(stale, air, { verdict: 'REVIEW' })))
      expect(record(await item)).toBe('recorded');
    expect(await reserve(stale)).toBe(expected);
  });

  test('an approval overrides no total, and a refusal ends repeats', async () => {
    const { order, record, reserve } = await given();
    const [large, small] = [await order('251'), await order()];
    record(await review(await receipt(large, air), alice));
    expect([await reserve(large), await reserve(small)]).toEqual(['BUDGET_EXCEEDED', 'recorded']);
    record(await review(await receipt(small, air), alice, 'REFUSED'));
    expect(await reserve(small)).toBe('HUMAN_REFUSED');
  });

  test('the limit on reviews binds each reviewer alone', async () => {
    const { order, record } = await given();
    const asked = await receipt(await order(), air);
    const answers = [];
    for (let i = 0; i <= LIMITS.reviewsPerEnvelope; i++)
      answers.push(record(await review({ ...asked, id: `r${i}` }, mallory)));
    expect([...answers.slice(-2), record(await review(asked, alice))]).toEqual([
      'recorded',
      'TOO_MANY_REVIEWS',
      'recorded',
    ]);
  });
});

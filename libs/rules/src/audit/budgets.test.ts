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
} from '../../../../test/support/cast.js';
import { outcome, reservation, review } from '../../../../test/support/extensions.js';
import { compromise, judged, shops } from '../../../../test/support/totals.js';

const cast = await shops({ maxAmount: usd('900'), maxTotalAmount: usd('1000') });
const { airline: A, second: B, child, sub } = cast;

const order = (amount, under = child, agent = sub) => act(under, agent, { amount: usd(amount) });
const allowed = async (amount, by = B, envelope = undefined) => {
  envelope ??= await order(amount);
  return [envelope, await receipt(envelope, by)];
};
const reserved = async (amount, by = A, envelope = undefined) => {
  envelope ??= await order(amount);
  return [envelope, await reservation(envelope, by), await receipt(envelope, by)];
};
const audit = (...items) => judged(cast, items.flat());
const sumsOf = ({ usage: [{ reserved, unreserved }] }) =>
  [reserved.amount.value, unreserved.amount.value].map(Number);

const NOTICE = 'ALLOW_WITHOUT_RESERVATION';
const APPROVED = { reasonCodes: ['HUMAN_APPROVED'] };
const OVER = 'ALLOW_OVER_BUDGET';

test('reservations up to the limit pass a strict audit, under a lowered total too, and are added up for each link', async () => {
  const constraints = { ...child.constraints, maxTotalAmount: usd('400.10'), maxUses: 1 };
  const lowered = await mandate(cast.root, cast.agent, sub, { constraints });
  const idle = await decide(cast.alice, { constraints: { maxUses: 3 } });
  const { passed, found, usage } = await audit(
    [lowered, idle],
    await reserved('599.90'),
    await reserved('', B, await order('400.10', lowered)),
  );
  expect([passed, found]).toEqual([true, []]);
  expect(
    usage.map(({ id, used, left }) => [id, used.uses, left.amount && Number(left.amount.value)]),
  ).toEqual([
    [cast.decision.id, 2, 0],
    [cast.root.id, 2, 0],
    [child.id, 1, 400.1],
    [lowered.id, 1, 0],
    [idle.id, 0, undefined],
  ]);
});

describe('an ALLOW with no reservation', () => {
  test('is a notice that fails a strict audit, and counts apart from the reservations', async () => {
    const unreserved = await allowed('400');
    const result = await audit(await reserved('600'), unreserved);
    expect([result.passed, result.found, sumsOf(result)]).toEqual([
      false,
      [[NOTICE, unreserved[1].id]],
      [600, 400],
    ]);
  });

  test('is a violation if a total is passed with it, whichever came first, and no message states a sum', async () => {
    const [honest, careless] = [await reserved('600'), await allowed('400.01')];
    for (const result of [await audit(honest, careless), await audit(careless, honest)]) {
      expect(result.found).toEqual([[OVER, careless[1].id]]);
      expect(result.findings[0]).toMatchObject({ severity: 'violation' });
      expect(result.findings[0].message).not.toMatch(/USD|1000\.01/);
    }
  });

  test('is blamed for a later reservation only if the earlier ones do not fit beside it', async () => {
    const [a, b, c, free] = await Promise.all(['300', '300', '300', '0'].map((amount) => allowed(amount)));
    expect((await audit(a, b, c, free, await reserved('500'))).found).toEqual([
      [OVER, b[1].id],
      [OVER, c[1].id],
      [NOTICE, a[1].id],
      [NOTICE, free[1].id],
    ]);
  });

  test('is given back by its own outcome alone, and a total that was passed meanwhile stays passed', async () => {
    const [careless, honest] = [await allowed('600'), await reserved('600')];
    const [failed, another] = [
      await outcome(careless[0], B, 'FAILED'),
      await outcome(careless[0], A, 'FAILED'),
    ];
    const cheaper = await outcome(careless[0], B, 'SUCCEEDED', usd('400'));
    expect((await audit(careless, failed, honest)).codes).toEqual([NOTICE]);
    expect((await audit(failed, careless, honest)).codes).toEqual([NOTICE]);
    expect((await audit(careless, cheaper, honest)).codes).toEqual([NOTICE]);
    expect((await audit(careless, another, honest)).codes).toEqual([OVER]);
    const late = await audit(careless, honest, failed);
    expect([late.codes, sumsOf(late)]).toEqual([[OVER], [600, 0]]);
  });

  test("is not covered by another's reservation, or by one that was given back before it", async () => {
    const first = await reserved('600');
    expect((await audit(first, await receipt(first[0], B))).codes).toEqual([OVER]);
    const [envelope, claim] = first;
    const afterwards = await receipt(envelope, A, { evaluatedAt: fromNow(120_000) });
    const result = await audit(envelope, claim, await outcome(envelope, A, 'FAILED'), afterwards);
    expect([result.codes, sumsOf(result)]).toEqual([[NOTICE], [0, 600]]);
  });

  test('counts once if it is replayed, or if its reservation is logged after it', async () => {
    const [envelope, claim, allow] = await reserved('600');
    const late = await audit(envelope, allow, claim);
    expect([late.codes, sumsOf(late)]).toEqual([[], [600, 0]]);
    expect(sumsOf(await audit(envelope, allow, await receipt(envelope, A)))).toEqual([0, 600]);
  });

  test("uses up nothing if it is a stranger's, or under a chain that a stranger made up", async () => {
    const [mallory, nameless] = [party('mallory', { audiences: ['https://m.example'] }), party('nameless')];
    const forged = await mandate(cast.root, mallory, mallory);
    const careless = await allowed('900');
    const result = await audit(
      [mallory, nameless, forged],
      await allowed('900', mallory),
      await allowed('900', nameless),
      await allowed('', B, await order('900', forged, mallory)),
      await allowed('', B, await order('900', child, mallory)),
      careless,
    );
    expect(sumsOf(result)).toEqual([0, 900]);
    expect(result.codes).not.toContain(OVER);
    expect(result.codes.filter((code) => code === NOTICE)).toHaveLength(2);
  });

  test('counts from when its receiver is registered for the audience, until its key is compromised', async () => {
    const late = party('late');
    const key = { kind: 'key', record: { ...B.key, controller: late.id, verificationMethod: 'late#2' } };
    key.record.publicKeyJwk = party('other').key.publicKeyJwk;
    expect(sumsOf(await audit(late, await allowed('600', late), key))).toEqual([0, 600]);
    const stolen = await audit(await allowed('600'), compromise(B, -HOUR), await allowed('600', A));
    expect([stolen.codes.includes(OVER), sumsOf(stolen)]).toEqual([false, [0, 600]]);
  });
});

test.each([
  ['maxUses', { maxUses: 1 }, {}, [OVER]],
  ['maxTotalQuantity', { maxTotalQuantity: 5 }, { quantity: 3 }, [OVER]],
  [
    'no quantity',
    { maxTotalQuantity: 5 },
    { maxTotalQuantity: 5 },
    ['RESERVATION_INVALID', 'ALLOW_OUT_OF_SCOPE', 'ALLOW_OUT_OF_SCOPE', NOTICE],
  ],
  ['no total', {}, {}, []],
])('a reserved action and an unreserved one, with %s', async (_, constraints, parameters, codes) => {
  const other = await shops(constraints);
  const [first, second] = await Promise.all([1, 2].map(() => act(other.child, other.sub, parameters)));
  const items = [...(await reserved('', other.airline, first)), ...(await allowed('', other.second, second))];
  expect((await judged(other, items)).codes).toEqual(codes);
});

describe('a ledger that lies', () => {
  test('is blamed for the reservation that passes a total, by the running sum', async () => {
    const [first, second] = [await reserved('600'), await reserved('600', B)];
    const [failed, byAnother] = [await outcome(first[0], A, 'FAILED'), await outcome(first[0], B, 'FAILED')];
    const over = [['RESERVATION_OVER_BUDGET', second[1].id]];
    expect((await audit(first, failed, second)).found).toEqual([]);
    expect((await audit(first, second, failed)).found).toEqual(over);
    expect((await audit(first, byAnother, second)).found).toEqual(over);
    const twice = await audit(await reserved('400'), first, failed, await outcome(first[0], A, 'FAILED'));
    expect(sumsOf(twice)).toEqual([400, 0]);
  });

  test.each([
    ['reserved already', async (envelope) => [await reservation(envelope, B), await receipt(envelope, B)]],
    ['settled already', async (envelope) => [await outcome(envelope, A, 'FAILED')]],
    ['had been ended', async () => [await revoke(cast.root, cast.alice)]],
    ['had been ended', () => [compromise(sub, 0)]],
    ['CONSTRAINT_VIOLATION:maxAmount', () => [], { amount: usd('901') }],
    ['CONSTRAINT_VIOLATION:maxTotalAmount', () => [], { amount: { currency: 'EUR', value: '1' } }],
    ['ACTION_TOO_OLD', () => [], undefined, HOUR],
  ])('is blamed for a reservation when: %s', async (why, before, parameters = undefined, delay = 0) => {
    const envelope = await act(child, sub, parameters);
    const claim = { kind: 'reservation', record: await reservation(envelope, A) };
    if (delay) claim.recordedAt = fromNow(delay);
    const { findings } = await audit(envelope, await before(envelope), claim);
    expect(findings.filter(({ severity }) => severity === 'violation')).toMatchObject([
      { code: 'RESERVATION_INVALID', recordId: claim.record.id, message: expect.stringContaining(why) },
    ]);
  });
});

test('a reserved action stands before or after a revocation as its reservation does, with no grace', async () => {
  const [envelope, claim, allow] = await reserved('1');
  const backdated = await revoke(cast.root, cast.alice, { effectiveAt: fromNow(-HOUR) });
  const scheduled = await revoke(cast.root, cast.alice, { effectiveAt: fromNow(HOUR) });
  const slow = { kind: 'receipt', record: allow, recordedAt: fromNow(HOUR) };
  expect((await audit(envelope, claim, backdated, slow)).codes).toEqual([]);
  expect((await audit(scheduled, envelope, claim, allow)).codes).toEqual([]);
  expect((await audit(await revoke(child, sub), envelope, claim, allow)).codes).toEqual([
    'RESERVATION_INVALID',
    'ALLOW_AFTER_REVOCATION',
  ]);
  const hoarded = await receipt(envelope, A, { evaluatedAt: fromNow(HOUR) });
  expect((await audit(envelope, claim, backdated, hoarded)).codes).toContain('ALLOW_AFTER_REVOCATION');
  expect((await audit(envelope, claim, allow, compromise(sub, -HOUR))).codes).toEqual([
    'ALLOW_BEFORE_REVOCATION_KNOWN',
  ]);
});

test.each([
  ['no Receipt', false, [], ['ENVELOPE_WITHOUT_RECEIPT'], 600],
  ['no Receipt, and a failure', false, [['FAILED']], [], 0],
  ['no Receipt, and a success', false, [['SUCCEEDED']], ['ENVELOPE_WITHOUT_RECEIPT'], 600],
  ['an unknown outcome', true, [['UNKNOWN']], ['OUTCOME_UNKNOWN'], 600],
  ['an unknown outcome that is settled', true, [['UNKNOWN'], ['SUCCEEDED', usd('1')]], [], 1],
  ['a higher final amount', true, [['SUCCEEDED', usd('601')]], ['OUTCOME_OVER_AMOUNT'], 600],
  ['a success after a failure', true, [['FAILED'], ['SUCCEEDED']], ['OUTCOMES_CONFLICT'], 0],
  ['a failure after a success', true, [['SUCCEEDED'], ['FAILED']], [], 600],
  ['the same outcome many times', true, Array(12).fill(['SUCCEEDED', usd('5')]), [], 5],
])('a reserved action with %s', async (_, isAllowed, outcomes, codes, sum) => {
  const [envelope, claim, allow] = await reserved('600');
  const reported = await Promise.all(outcomes.map((each) => outcome(envelope, A, ...each)));
  const asked = await receipt(envelope, A, { verdict: 'REVIEW' });
  const byStranger = await outcome(envelope, B, 'UNKNOWN', usd('9999'));
  const result = await audit(envelope, asked, claim, isAllowed ? allow : [], reported, byStranger);
  expect([result.codes, sumsOf(result)]).toEqual([codes, [sum, 0]]);
});

test.each([
  ['a failure', ['FAILED'], -HOUR, ['OUTCOME_IN_DOUBT']],
  ['a low amount', ['SUCCEEDED', usd('1')], -HOUR, ['OUTCOME_IN_DOUBT']],
  [
    'a high amount',
    ['UNKNOWN', usd('601')],
    -HOUR,
    ['OUTCOME_IN_DOUBT', 'OUTCOME_OVER_AMOUNT', 'OUTCOME_UNKNOWN'],
  ],
  ['a failure from before the theft', ['FAILED'], HOUR, []],
])('a stolen key that signed only an outcome: %s', async (_, ending, since, codes) => {
  const stolen = party('stolen', {}, A.id);
  stolen.verificationMethod = stolen.key.verificationMethod = `${A.id}#stolen`;
  const action = await reserved('600');
  const result = await audit(
    stolen,
    action,
    await outcome(action[0], stolen, ...ending),
    compromise(stolen, since),
  );
  expect([result.codes, result.passed]).toEqual([codes, codes.length === 0]);
  expect(result.findings.filter(({ severity }) => severity === 'violation')).toEqual([]);
});

describe('a receiver that takes 600 twice under a total of 1,000 gets a violation', () => {
  const eur = { currency: 'EUR', value: '1' };
  const violationsOf = ({ findings }) =>
    findings.filter(({ severity }) => severity === 'violation').map(({ code }) => code);

  test.each([
    ['has another verifier report a failure', [[B, 'FAILED']], ['RESERVATION_OVER_BUDGET']],
    ['reports a success, and then a failure', [[A], [A, 'FAILED']], ['RESERVATION_OVER_BUDGET']],
    ['reports a failure, and then a success', [[A, 'FAILED'], [A]], ['OUTCOMES_CONFLICT']],
    ['reports a low amount, and then all', [[A, 'SUCCEEDED', usd('1')], [A]], ['OUTCOMES_CONFLICT']],
    ['reports a low amount that is unknown', [[A, 'UNKNOWN', usd('1')]], ['RESERVATION_OVER_BUDGET']],
    [
      'reports in another currency',
      [[A, 'SUCCEEDED', eur]],
      ['OUTCOME_OVER_AMOUNT', 'RESERVATION_OVER_BUDGET'],
    ],
  ])('if it %s', async (_, outcomes, codes) => {
    const first = await reserved('600');
    const reported = await Promise.all(outcomes.map((each) => outcome(first[0], ...each)));
    expect(violationsOf(await audit(first, reported, await reserved('600')))).toEqual(codes);
  });

  test('if it reports a failure before it reserves', async () => {
    const [envelope, ...rest] = await reserved('600');
    const early = await outcome(envelope, A, 'FAILED');
    expect(violationsOf(await audit(early, envelope, rest, await reserved('600')))).toEqual([
      'RESERVATION_INVALID',
    ]);
  });

  test('if it allows one of them in another currency', async () => {
    const abroad = await allowed('', A, await act(child, sub, { amount: { ...eur, value: '600' } }));
    expect(violationsOf(await audit(abroad, await reserved('600')))).toEqual(['ALLOW_OUT_OF_SCOPE']);
  });

  test('if the person approved one of them, since a review never overrides a total', async () => {
    const envelope = await order('600');
    const asked = await receipt(envelope, A, { verdict: 'REVIEW' });
    const approved = [await review(asked, cast.alice), await receipt(envelope, A, APPROVED)];
    expect(violationsOf(await audit(await reserved('600'), envelope, asked, approved))).toEqual([OVER]);
  });

  test.each([
    [{}, {}],
    [APPROVED, {}],
    [{}, APPROVED],
    [APPROVED, APPROVED],
  ])('if it has two audiences, and allows one reservation with %j and %j', async (...terms) => {
    const audiences = [AUDIENCE, 'https://rail.example'];
    const both = party('both', { audiences });
    const root = await mandate(cast.decision, cast.alice, sub, { audience: audiences });
    const envelope = await order('600', root);
    const asked = await receipt(envelope, both, { verdict: 'REVIEW' });
    const before = [both, root, envelope, asked, await review(asked, cast.alice)];
    const twice = await Promise.all(terms.map((each) => receipt(envelope, both, each)));
    expect(violationsOf(await audit(before, await reservation(envelope, both), twice))).toEqual([
      'ALLOW_REPLAYED',
    ]);
  });
});

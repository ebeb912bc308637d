import fc from 'fast-check';
import { isValueValid, isWellFormed } from '#hcp';
import { decide, party } from '../support/cast.js';
import { linesOf, serve } from '../support/ledger.js';
import { python } from './python.js';

const word = fc.constantFrom('a', 'b', '', '1', 'key', 'value', 'length', '__proto__');
const number = fc.constantFrom(-1, 0, 0.5, 1, 2, 1e21);
const junk = fc.oneof(word, number, fc.constantFrom(null, true, false, {}, [], [[]], ['a', 1], { a: 1 }));
const { shape } = fc.letrec((tie) => ({
  shape: fc.oneof(
    { maxDepth: 3 },
    fc.record(
      { type: fc.constant('SYMBOLIC'), value: fc.oneof(word, fc.constantFrom(null, 5, {})) },
      { requiredKeys: ['type'] },
    ),
    fc.record(
      {
        type: fc.constant('CONTINUOUS'),
        min: number,
        max: fc.oneof(number, fc.constant(1e21)),
        step: number,
        value: number,
      },
      { requiredKeys: ['type', 'min', 'max'] },
    ),
    fc.record(
      {
        type: fc.constant('DISCRETE'),
        options: fc.array(word, { maxLength: 6 }),
        multiSelect: fc.boolean(),
        value: fc.option(fc.oneof(word, fc.array(word, { maxLength: 1 })), { freq: 2 }),
      },
      { requiredKeys: ['type', 'options'] },
    ),
    fc.record({
      type: fc.constant('COMPOSITE'),
      fields: fc.array(fc.record({ key: word, shape: tie('shape') }), { maxLength: 2 }),
    }),
  ),
}));

/** Values that fit the shape, or nearly do. */
function valueNear(s) {
  const near = {
    SYMBOLIC: junk,
    CONTINUOUS: number,
    DISCRETE: fc.oneof(word, fc.array(word, { maxLength: 2 })),
  }[s.type];
  const pairs = () =>
    fc.tuple(...s.fields.map((field) => fc.tuple(fc.constant(field.key), valueNear(field.shape))));
  const forms = [
    Object.fromEntries,
    (p) => p,
    (p) => p.toReversed(),
    (p) => p.map(([key, value]) => ({ key, value })),
    (p) => p.slice(1),
    (p) => ({ ...Object.fromEntries(p), x: 1 }),
  ];
  return fc.oneof(
    {
      weight: 6,
      arbitrary: near ?? fc.tuple(pairs(), fc.constantFrom(...forms)).map(([p, form]) => form(p)),
    },
    { weight: 1, arbitrary: junk },
  );
}

test("well-formedness and validity agree with the Python package's on 20,000 seeded cases", async () => {
  const input = JSON.stringify(
    fc.sample(
      shape.chain((s) => fc.tuple(fc.constant(s), valueNear(s))),
      { seed: 13, numRuns: 20_000 },
    ),
  );
  const cases = JSON.parse(input);
  const theirs = await python(['test/python/judge.py'], { input });
  expect(
    cases
      .filter(([s, value], i) => (isWellFormed(s) ? isValueValid(s, value) : null) !== theirs[i])
      .slice(0, 3),
  ).toEqual([]);
  const seen = new Set(cases.map(([s], i) => `${s.type} ${theirs[i]}`));
  expect(seen.size).toBe(12);
});

test('a real session from the SDK comes back as the right interactions, and Decisions are joined to it', async () => {
  const ledger = await serve();
  const env = { LEDGER_URL: ledger.url, LEDGER_TOKEN: await ledger.token(['writer']) };
  const digests = await python(['examples/coop-agent/agent.py', 'trip/1'], { env });

  const interactions = linesOf((await ledger.cli(['coop', 'export', '--session', 'trip/1'])).stdout);
  expect(interactions).toMatchObject([
    { shapeType: 'CONTINUOUS', reason: 'I need a budget before I search.', outcome: 'ACCEPTED', value: 600 },
    { shapeType: 'DISCRETE', outcome: 'REJECTED', correction: 'Not Newark, my sister lives in Queens.' },
    { shapeType: 'COMPOSITE', outcome: 'ACCEPTED', value: { seat: 'aisle', bags: 1 } },
    { shapeType: 'SYMBOLIC', outcome: 'REJECTED', correction: 'It is a domestic flight, so skip that.' },
    { act: { direction: 'OFFER', mode: 'BACKGROUND' }, outcome: 'CANCELLED' },
    { outcome: 'EXPIRED' },
  ]);
  expect(interactions.flatMap(({ flags }) => flags)).toEqual([]);

  const alice = party('alice');
  const restingOn = (digest) =>
    decide(alice, { evidence: [{ digest, disclosure: 'DIGEST_ONLY', mediaType: 'application/json' }] });
  const decisions = [await restingOn(digests.budget), await restingOn(digests.rejection)];
  await ledger.load({ parties: [alice] }, ...decisions);
  expect((await ledger.verify(await ledger.bundle({ disclose: true }))).findings).toMatchObject([
    { code: 'EVIDENCE_WAS_REJECTION', recordId: decisions[1].id },
    ...decisions.map(({ id }) => ({ code: 'EVIDENCE_NOT_BOUND', recordId: id })),
  ]);
});

import { createEnvelope, createReview } from '#hacp';
import {
  act,
  AUDIENCE,
  decide,
  fromNow,
  HOUR,
  mandate,
  party,
  receipt,
} from '../../../../test/support/cast.js';
import { reservation, review } from '../../../../test/support/extensions.js';
import { audit as auditLog } from '../../../../test/support/forge.js';
import { compromise, judged, shops } from '../../../../test/support/totals.js';

const cast = await shops({ seat: 'aisle' });
const { airline, second, alice, child, sub } = cast;
const phone = party('phone', {}, alice.id);
phone.verificationMethod = phone.key.verificationMethod = `${alice.id}#phone`;

/** An envelope that is an hour old, and names no seat. */
const action = { type: 'flight.book', target: `${AUDIENCE}/1`, parameters: {} };
const envelope = await createEnvelope(child, { action }, sub, new Date(Date.now() - HOUR));
const ask = (by, reasonCodes = ['CONSTRAINT_REQUIRES_EVALUATOR:seat'], about = envelope) =>
  receipt(about, by, { verdict: 'REVIEW', reasonCodes });
const allow = (by = airline, ms = 0, about = envelope) =>
  receipt(about, by, { reasonCodes: ['HUMAN_APPROVED'], evaluatedAt: fromNow(ms) });

const asked = await ask(airline);
const [approval, refusal] = [await review(asked, phone), await review(asked, phone, 'REFUSED')];
const audit = (...items) => judged(cast, [phone, envelope, ...items]);
const worstOf = async (...items) =>
  (await audit(...items)).findings.map(({ code, severity }) => `${severity} ${code}`)[0];

test('an approved action passes a strict audit, in any order and with a reservation', async () => {
  const [allowed, byStranger] = [await allow(), await review(asked, sub, 'REFUSED')];
  for (const items of [
    [asked, approval, allowed],
    [allowed, approval, asked],
    [asked, byStranger, approval, refusal, await reservation(envelope, airline), allowed],
  ])
    expect(await audit(...items)).toMatchObject({ passed: true, codes: [] });
});

test('an approved action spends no nonce, and runs once', async () => {
  const other = await act(child, sub, { seat: 'aisle' }, { nonce: envelope.nonce });
  expect((await audit(asked, other, await receipt(other, airline), approval, await allow())).codes).toEqual(
    [],
  );
  expect((await audit(asked, approval, await allow(), await allow())).codes).toEqual(['ALLOW_REPLAYED']);
});

test('it runs once at a receiver with two audiences too', async () => {
  const audiences = [AUDIENCE, 'https://rail.example'];
  const [both, root] = [
    party('both', { audiences }),
    await mandate(cast.decision, alice, sub, { audience: audiences }),
  ];
  const sent = await act(root, sub, {});
  const request = await ask(both, [], sent);
  const twice = [await allow(both, 0, sent), await allow(both, 0, sent)];
  expect(await worstOf(both, root, sent, request, await review(request, phone), ...twice)).toBe(
    'violation ALLOW_REPLAYED',
  );
});

test('an approval answers a superseded Decision only if the REVIEW said so, and never a DENY', async () => {
  const newer = await decide(alice, { supersedes: [cast.decision.id] });
  const told = await ask(airline, ['DECISION_SUPERSEDED']);
  expect((await audit(newer, told, await review(told, phone), await allow())).codes).toEqual([]);
  expect((await audit(newer, asked, approval, await allow())).codes).toEqual(['SUPERSEDED_DECISION']);
  const denied = await act(child, sub, { seat: 'window' });
  const request = await ask(airline, [], denied);
  expect(await worstOf(denied, request, await review(request, phone), await allow(airline, 0, denied))).toBe(
    'violation ALLOW_OUT_OF_SCOPE',
  );
});

const NONE = 'violation ALLOW_WITHOUT_APPROVAL';
const afterwards = new Date(Date.now() + HOUR);

test.each([
  ['no review', async () => [asked, await allow()], NONE],
  ["the agent's own approval", async () => [asked, await review(asked, sub), await allow()], NONE],
  ["the approval of another receiver's REVIEW", async () => [asked, approval, await allow(second)], NONE],
  [
    'an approval that was given afterwards',
    async () => {
      const terms = { reviewer: alice.id, answer: 'APPROVED', notAfter: fromNow(2 * HOUR) };
      const record = await createReview(asked, terms, phone, afterwards);
      return [asked, await allow(), { kind: 'review', record, recordedAt: afterwards.toISOString() }];
    },
    NONE,
  ],
  ['no REVIEW in the log', async () => [approval, await allow()], 'notice EVIDENCE_MISSING'],
  [
    'an approval that has ended',
    async () => [asked, approval, await allow(airline, 2 * HOUR)],
    'violation ALLOW_OUTSIDE_VALIDITY',
  ],
  [
    'a refusal, and then an approval',
    async () => [asked, refusal, approval, await allow()],
    'violation ALLOW_AFTER_REFUSAL',
  ],
  [
    'a refusal, and no claim of approval',
    async () => [asked, refusal, await receipt(envelope, airline, { evaluatedAt: fromNow(5000) })],
    'violation ALLOW_AFTER_REFUSAL',
  ],
  [
    "a refusal of another receiver's REVIEW",
    async () => [asked, refusal, await receipt(envelope, second)],
    'notice ALLOW_BEFORE_REFUSAL_KNOWN',
  ],
  [
    'a stolen review key',
    async () => [asked, approval, compromise(phone, 0), await allow(airline, HOUR / 2)],
    'violation ALLOW_AFTER_REVOCATION',
  ],
  [
    'a review key that is stolen later',
    async () => [asked, approval, await allow(airline, -1000), compromise(phone, 0)],
    'notice KEY_COMPROMISED_LATER',
  ],
])('an ALLOW with %s', async (_, items, expected) => {
  const { findings } = await audit(...(await items()));
  const found = findings.map(({ code, severity }) => `${severity} ${code}`);
  expect(found).toContain(expected);
  expect(found.filter((each) => each.startsWith('violation') && each !== expected)).toEqual([]);
});

test.each([
  [0, 'notice ALLOW_BEFORE_REVOCATION_KNOWN'],
  [4 * 60_000, 'violation ALLOW_AFTER_REVOCATION'],
])(
  "a reservation does not check a fresh envelope's approval, so a stolen review key has its grace: %i ms",
  async (ms, expected) => {
    const fresh = await act(child, sub, {});
    const request = await ask(airline, undefined, fresh);
    const before = [fresh, request, await review(request, phone), compromise(phone, -1000)];
    const items = [phone, ...before, await reservation(fresh, airline), await allow(airline, ms, fresh)];
    const { findings } = await auditLog([...cast.parties, ...cast.chain, ...items], { graceSeconds: 120 });
    expect(findings.map(({ code, severity }) => `${severity} ${code}`)).toEqual([expected]);
  },
);

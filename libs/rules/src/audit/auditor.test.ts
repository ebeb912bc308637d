import fc from 'fast-check';
import { digestOf } from '#hacp';
import {
  act,
  AUDIENCE,
  decide,
  fromNow,
  HOUR,
  iso,
  mandate,
  party,
  receipt,
  revoke,
  story,
  usd,
} from '../../../../test/support/cast.js';
import { ask, chat, reject } from '../../../../test/support/coop.js';
import { audit, codesOf, entryOf } from '../../../../test/support/forge.js';

const OTHER = 'https://rail.example';
const at = (target) => ({ action: { type: 'flight.book', target, parameters: { amount: usd('1') } } });

describe('one nonce under a Mandate with two audiences', () => {
  const BOTH = [AUDIENCE, OTHER];
  const [A1, A2, B1] = [`${AUDIENCE}/1`, `${AUDIENCE}/2`, `${OTHER}/1`];
  test.each([
    [BOTH, [A1, B1], []],
    [BOTH, [A1, A2], ['NOT_CHECKABLE']],
    [BOTH, ['urn:a', 'urn:b'], ['NOT_CHECKABLE']],
    [BOTH, [A1, B1, A2], ['ALLOW_REPLAYED']],
    [[AUDIENCE], [A1, B1], ['ALLOW_REPLAYED']],
    [undefined, [A1, B1], []],
    [undefined, [A1, A2], ['ALLOW_REPLAYED']],
  ])('at a receiver registered for %j, with the targets %j', async (audiences, targets, codes) => {
    const { alice, agent, decision } = await story();
    const receiver = party('both', audiences && { audiences });
    const root = await mandate(decision, alice, agent, { audience: BOTH });
    const envelopes = await Promise.all(
      targets.map((target) => act(root, agent, {}, { nonce: 'n', ...at(target) })),
    );
    const receipts = await Promise.all(envelopes.map((envelope) => receipt(envelope, receiver)));
    expect(codesOf(await audit([alice, agent, receiver, decision, root, ...envelopes, ...receipts]))).toEqual(
      codes,
    );
  });
});

test('an audience that is registered only after an ALLOW leaves a notice, which fails a strict audit', async () => {
  const [cast, shop] = [await story(), party('shop', { audiences: [OTHER] })];
  const envelope = await act(cast.child, cast.sub);
  const before = [...cast.parties, shop, ...cast.chain];
  const action = [envelope, await receipt(envelope, shop)];
  const key = (more) => ({
    kind: 'key',
    record: { ...shop.key, verificationMethod: 'second', audiences: [AUDIENCE], ...more },
  });
  const logs = [
    action,
    [...action, key()],
    [key({ activatedAt: fromNow(HOUR) }), ...action],
    [key(), ...action],
  ];
  const codes = await Promise.all(logs.map(async (rest) => codesOf(await audit([...before, ...rest]))));
  expect(codes).toEqual([['ALLOW_OUT_OF_SCOPE'], ['NOT_CHECKABLE'], ['NOT_CHECKABLE'], []]);
});

describe("an interval, which a receiver's own evaluator may read", () => {
  const WINDOW = '2026-09-18T12:00:00-07:00/2026-09-18T18:00:00-07:00';
  const INSIDE = '2026-09-18T13:00:00-07:00/2026-09-18T14:00:00-07:00';
  test.each([
    ['the same text', WINDOW, WINDOW, []],
    ['a time inside', WINDOW, '2026-09-18T22:00:00Z', ['NOT_CHECKABLE']],
    ['an interval inside', WINDOW, INSIDE, ['NOT_CHECKABLE']],
    ['a time outside', WINDOW, '2026-09-19T01:00:01Z', ['ALLOW_OUT_OF_SCOPE']],
    ['no time', WINDOW, 'soon', ['ALLOW_OUT_OF_SCOPE']],
    ['a Mandate that narrows it', INSIDE, INSIDE, ['NOT_CHECKABLE']],
    [
      'a Mandate that widens it',
      '2026-09-18/2026-09-20',
      '2026-09-18/2026-09-20',
      ['ALLOW_ON_INVALID_CHAIN'],
    ],
  ])('%s', async (_, limit, departureWindow, codes) => {
    const { parties, alice, agent, airline, decision } = await story({
      constraints: { departureWindow: WINDOW },
    });
    const root = await mandate(decision, alice, agent, { constraints: { departureWindow: limit } });
    const envelope = await act(root, agent, { departureWindow });
    expect(
      codesOf(await audit([...parties, decision, root, envelope, await receipt(envelope, airline)])),
    ).toEqual(codes);
  });

  test("in the intent's parameters", async () => {
    const cast = await story({
      constraints: {},
      intent: { type: 'flight.book', statement: '', parameters: { when: WINDOW } },
    });
    const envelope = await act(cast.child, cast.sub, { when: '2026-09-18T22:00:00Z' });
    expect(
      codesOf(await audit([...cast.parties, ...cast.chain, envelope, await receipt(envelope, cast.airline)])),
    ).toEqual(['NOT_CHECKABLE']);
  });
});

test('an envelope with no Receipt is a notice, which fails a strict audit', async () => {
  const cast = await story();
  const envelope = await act(cast.child, cast.sub);
  const log = [...cast.parties, ...cast.chain, envelope];
  expect(await audit(log)).toMatchObject({
    passed: true,
    findings: [{ code: 'ENVELOPE_WITHOUT_RECEIPT', recordId: envelope.id }],
  });
  expect((await audit(log, { strict: true })).passed).toBe(false);
  expect(codesOf(await audit([...log, await receipt(envelope, cast.airline, { verdict: 'DENY' })]))).toEqual(
    [],
  );
});

test('a DENY by the agent itself, or by a stranger, does not answer an envelope', async () => {
  const cast = await story();
  const strangers = [party('stranger'), party('shop', { audiences: [OTHER] })];
  const envelope = await act(cast.child, cast.sub);
  const denials = await Promise.all(
    [cast.sub, ...strangers].map((by) => receipt(envelope, by, { verdict: 'DENY' })),
  );
  expect(codesOf(await audit([...cast.parties, ...strangers, ...cast.chain, envelope, ...denials]))).toEqual([
    'ENVELOPE_WITHOUT_RECEIPT',
  ]);
});

describe('a Decision that rests on what the person typed', () => {
  const coop = (entry, session = 's') => ({ kind: 'coop', record: { session, entry }, salt: 'salt' });
  const restingOn = async (cited, ...others) => {
    const alice = party('alice');
    const digest = digestOf({ record: cited.record, submitter: 'test', salt: 'salt' });
    const decision = await decide(alice, {
      evidence: [{ digest, disclosure: 'DIGEST_ONLY', mediaType: '' }],
    });
    return codesOf(await audit([alice, cited, decision, ...others]));
  };
  const typed = coop(chat('q', 'No, keep them.', []));
  const REJECTED = ['EVIDENCE_WAS_REJECTION', 'EVIDENCE_NOT_BOUND'];

  test("is a violation if the text carries a question's refId, in that session", async () => {
    expect(await restingOn(typed, coop(ask('q')))).toEqual(REJECTED);
    expect(await restingOn(typed, coop(ask('other')), coop(ask('q'), 'another session'))).toEqual([
      'EVIDENCE_NOT_BOUND',
    ]);
  });

  test('stays one if the entry is logged again later, or its text is no string', async () => {
    expect(await restingOn(typed, coop(ask('q')), typed)).toEqual(REJECTED);
    expect(await restingOn(coop(reject('q', { toString: 1 })))).toEqual(REJECTED);
  });
});

test('adding a record never clears a violation that it does not explain', async () => {
  const cast = await story();
  const { alice, agent, sub, airline, root, child } = cast;
  const T = Date.now();
  const time = (n) => iso(T + (n % 6) * HOUR);
  const mandates = [
    child,
    ...(await Promise.all(
      [1, 3].map((hours) => mandate(root, agent, sub, { notAfter: fromNow(hours * HOUR) })),
    )),
  ];
  const envelopes = await Promise.all(
    Array.from({ length: 6 }, (_, i) =>
      act(
        mandates[i % 3],
        sub,
        { amount: usd(i === 5 ? '900' : '1') },
        { nonce: i < 4 ? 'a' : 'b', createdAt: time(0) },
      ),
    ),
  );
  const make = {
    allow: (a, b) => receipt(envelopes[a % 6], airline, { evaluatedAt: time(b) }),
    deny: (a, b) => receipt(envelopes[a % 6], agent, { verdict: 'DENY', evaluatedAt: time(b) }),
    revoke: (a, b) =>
      revoke([root, ...mandates][a % 4], cast.parties[b % 4], { createdAt: time(a), effectiveAt: time(b) }),
    supersede: () => decide(alice, { supersedes: [cast.decision.id] }),
    party: (a, b) => ({
      kind: 'party-revocation',
      record: { party: cast.parties[a % 4].id, reason: 'x', effectiveAt: time(b) },
    }),
    retire: (a) => ({
      kind: 'key-change',
      record: {
        verificationMethod: cast.parties[a % 4].verificationMethod,
        change: 'retired',
        effectiveAt: time(5),
        reason: 'x',
      },
    }),
    copy: (a, _, log) => log.filter(({ kind }) => kind === 'receipt').at(-1 - (a % 2)) ?? party('new'),
  };
  const step = fc.noBias(
    fc.tuple(fc.constantFrom('allow', 'allow', 'allow', ...Object.keys(make)), fc.nat(99), fc.nat(99)),
  );
  let checked = 0;
  await fc.assert(
    fc.asyncProperty(fc.array(step, { minLength: 6, maxLength: 10 }), async (steps) => {
      const log = [...cast.parties, cast.decision, root, ...mandates, ...envelopes].map((item) =>
        entryOf(item, { recordedAt: time(0) }),
      );
      let before = [];
      for (const [i, [name, a, b]] of steps.entries()) {
        log.push(entryOf(await make[name](a, b, log), { recordedAt: iso(T + (i * HOUR) / 2) }));
        const { findings, error } = await audit(log);
        const violations = findings
          .filter(({ severity }) => severity === 'violation')
          .map(({ code, index }) => `${code} ${index}`);
        expect([error, violations]).toEqual([undefined, expect.arrayContaining(before)]);
        checked += before.length;
        before = violations;
      }
    }),
    { seed: 1, numRuns: 60 },
  );
  expect(checked).toBeGreaterThan(300);
});

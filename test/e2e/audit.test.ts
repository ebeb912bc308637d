import { setTimeout as sleep } from 'node:timers/promises';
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
} from '../support/cast.js';
import { serve } from '../support/ledger.js';
import { cli, tempFile } from '../support/processes.js';
import { keys, line, records } from '../support/vectors.js';

const ledger = await serve();
const MINUTE = 60_000;

/** A new story in the ledger, with ways to add to it and to audit it. */
async function scene(terms) {
  const cast = await story(terms);
  await ledger.load(cast);
  const s = {
    ...cast,
    add: async (...pending) => {
      const added = await Promise.all(pending);
      await ledger.load({}, ...added);
      return added[0];
    },
    /** An envelope and its ALLOW, dated `after` ms from now. */
    async allow({
      under = cast.child,
      agent = cast.sub,
      by = cast.airline,
      after = 0,
      parameters,
      envelope: given,
      terms: more,
      withEnvelope = true,
      ...rest
    } = {}) {
      const at = new Date(Date.now() + after);
      const envelope =
        given ?? (await act(under, agent, parameters, { createdAt: at.toISOString(), ...rest }));
      const allowed = await receipt(envelope, by, more, at);
      await s.add(allowed, ...(withEnvelope && !given ? [envelope] : []));
      return { ...allowed, envelope };
    },
    childWith: (more) => s.add(mandate(cast.root, cast.agent, cast.sub, more)),
    compromise: (who, since) =>
      ledger.client.markKeyCompromised({
        verificationMethod: who.verificationMethod,
        reason: 'stolen',
        since,
      }),
    another: async (more = { audiences: [AUDIENCE] }) => {
      const receiver = party('other', more);
      await ledger.register([receiver]);
      return receiver;
    },
    audit: async (options, query = { decision: cast.decision.id }, token = undefined) =>
      ledger.verify(await ledger.bundle(query, token), options),
  };
  return s;
}

const revoked = (after, terms) => async (s) => (
  await s.add(revoke(s.root, s.alice, terms)),
  s.allow({ after })
);
const spending =
  (...values) =>
  async (s) => {
    for (const [i, value] of values.entries()) {
      await s.allow({
        parameters: { amount: usd(value) },
        ...(i % 2 && { under: s.root, agent: s.agent, by: await s.another() }),
      });
    }
  };
const ending = (after) => async (s) => s.allow({ under: await s.childWith({ notAfter: fromNow(0) }), after });
const twice = (second) => async (s) => s.allow(await second(await s.allow(), s));
const superseding =
  (after, who = (s) => s.alice) =>
  async (s) => (await s.add(decide(who(s), { supersedes: [s.decision.id] })), s.allow({ after }));

test.each([
  ['an ordinary ALLOW', (s) => s.allow(), []],

  ['an ALLOW 100 s after a revocation', revoked(100_000), ['ALLOW_AFTER_REVOCATION']],
  ['80 s after it', revoked(80_000), ['ALLOW_BEFORE_REVOCATION_KNOWN']],
  ['just before it', revoked(-30_000), []],
  [
    'after a backdated revocation, but before it was recorded',
    revoked(-10 * MINUTE, { effectiveAt: fromNow(-HOUR) }),
    ['ALLOW_BEFORE_REVOCATION_KNOWN'],
  ],
  ['before a scheduled revocation is due', revoked(10 * MINUTE, { effectiveAt: fromNow(HOUR) }), []],
  [
    'after a revocation by a stranger',
    async (s) => (await ledger.post(await revoke(s.root, s.airline)), s.allow({ after: HOUR })),
    [],
  ],
  [
    'a DENY after a revocation',
    async (s) => (await s.add(revoke(s.root, s.alice)), s.allow({ after: HOUR, terms: { verdict: 'DENY' } })),
    [],
  ],
  [
    'after its party was revoked',
    async (s) => (
      await ledger.client.revokeParty({ party: s.agent.id, reason: 'x' }),
      s.allow({ after: HOUR })
    ),
    ['ALLOW_AFTER_REVOCATION'],
  ],
  [
    "after its envelope's key was compromised",
    async (s) => (await s.compromise(s.sub), s.allow({ after: HOUR })),
    ['ALLOW_AFTER_REVOCATION'],
  ],
  [
    'before a key in its chain was compromised',
    async (s) => (await s.allow({ after: -30_000 }), s.compromise(s.agent)),
    ['KEY_COMPROMISED_LATER'],
  ],
  [
    'before an unrelated key was',
    async (s) => (await s.allow({ after: -30_000 }), s.compromise(await s.another())),
    [],
  ],

  ['61 s after its Mandate ended', ending(61_000), ['ALLOW_OUTSIDE_VALIDITY']],
  ['50 s after, within the skew', ending(50_000), []],
  [
    'before its Mandate began',
    async (s) => s.allow({ under: await s.childWith({ validFrom: fromNow(HOUR) }) }),
    ['ALLOW_OUTSIDE_VALIDITY'],
  ],

  [
    'under a widened Mandate',
    async (s) => s.allow({ under: await s.childWith({ constraints: { maxAmount: usd('600.01') } }) }),
    ['ALLOW_ON_INVALID_CHAIN'],
  ],
  [
    'under a narrowed one',
    async (s) => s.allow({ under: await s.childWith({ constraints: { maxAmount: usd('599.99') } }) }),
    [],
  ],
  ['for an agent that is not the subject', (s) => s.allow({ agent: s.agent }), ['ALLOW_ON_INVALID_CHAIN']],

  ['a cent over the limit', spending('600.01'), ['ALLOW_OUT_OF_SCOPE']],
  ['at the limit', spending('600.00'), []],
  ['over it by less than the reference can see', spending('600.00000000000001'), ['STRICTER_RULE']],
  [
    'by a receiver outside the audience',
    async (s) => s.allow({ by: await s.another({ audiences: ['https://else.example'] }) }),
    ['ALLOW_OUT_OF_SCOPE'],
  ],
  ['by a receiver that names no audience', async (s) => s.allow({ by: await s.another({}) }), []],
  [
    'in another currency',
    (s) => s.allow({ parameters: { amount: { currency: 'EUR', value: '1' } } }),
    ['NOT_CHECKABLE'],
  ],

  ['one envelope allowed twice', twice(({ envelope }) => ({ envelope })), ['ALLOW_REPLAYED']],
  ['one nonce allowed twice', twice(({ envelope }) => ({ nonce: envelope.nonce })), ['ALLOW_REPLAYED']],
  [
    'one envelope allowed by two receivers',
    twice(async ({ envelope }, s) => ({ envelope, by: await s.another() })),
    [],
  ],
  ['a replay that was denied', twice(({ envelope }) => ({ envelope, terms: { verdict: 'DENY' } })), []],
  [
    'a nonce used again after its Mandate ended',
    async (s) => s.allow({ nonce: (await ending(-5000)(s)).envelope.nonce, after: HOUR }),
    [],
  ],
  [
    "a replay in the reference's last minute",
    async (s) => s.allow({ envelope: (await ending(-5000)(s)).envelope, after: 30_000 }),
    ['STRICTER_RULE'],
  ],

  [
    'a Receipt that names another Mandate',
    (s) => s.allow({ terms: { mandateRef: s.root.id } }),
    ['RECEIPT_MISMATCH'],
  ],
  ['a DENY that names none', (s) => s.allow({ terms: { mandateRef: '', verdict: 'DENY' } }), []],
  ['an ALLOW with no envelope', (s) => s.allow({ withEnvelope: false }), ['EVIDENCE_MISSING']],
  [
    'an ALLOW with no parent Mandate',
    async (s) => s.allow({ under: await s.childWith({ parentMandateRef: 'absent' }) }),
    ['EVIDENCE_MISSING'],
  ],

  ['an ALLOW after its Decision was superseded', superseding(MINUTE), ['SUPERSEDED_DECISION']],
  ['before it was', superseding(-MINUTE), []],
  ['after a stranger claimed to supersede it', superseding(MINUTE, (s) => s.airline), []],

  ['actions that add up to more than the limit', spending('300.10', '299.91'), ['TOTAL_EXCEEDS_MANDATE']],
  ['to exactly the limit', spending('0.1', '0.2', '599.7'), []],
])('%s', async (_, happen, codes) => {
  const s = await scene();
  await happen(s);
  const report = await s.audit();
  expect(report.findings.map(({ code }) => code)).toEqual(codes);
  expect(report.passed).toBe(!codes.some((code) => /^ALLOW_(?!BEFORE)|^RECEIPT_MISMATCH/.test(code)));
});

test('LOW_ASSURANCE is for HACP_L0 alone', async () => {
  for (const [assuranceLevel, codes] of [
    ['HACP_L0', ['LOW_ASSURANCE']],
    ['HACP_L1', []],
  ]) {
    const s = await scene();
    const signed = await decide(s.alice);
    const decision = await s.add({ ...signed, attestation: { ...signed.attestation, assuranceLevel } });
    await s.allow({ under: await s.add(mandate(decision, s.alice, s.sub)) });
    expect((await s.audit({}, { decision: decision.id })).findings.map(({ code }) => code)).toEqual(codes);
  }
});

test('a Receipt that claims to predate a revocation and arrives after it fails only a strict audit', async () => {
  const s = await scene();
  await s.allow({ after: -MINUTE });
  await s.add(revoke(s.root, s.alice));
  await sleep(20);
  const late = await s.allow({ after: -MINUTE });
  expect((await s.audit({ strict: true })).findings).toEqual([]);
  expect(await s.audit({ graceSeconds: 0 })).toMatchObject({
    passed: true,
    findings: [{ code: 'RECORDED_AFTER_REVOCATION', recordId: late.id }],
  });
  expect((await s.audit({ graceSeconds: 0, strict: true })).passed).toBe(false);
});

test('a finding names its records, and a withheld revocation still counts', async () => {
  const s = await scene();
  const revocation = await s.add(revoke(s.root, s.alice));
  const { id } = await s.allow({ after: HOUR });
  const violation = { code: 'ALLOW_AFTER_REVOCATION', severity: 'violation', recordId: id };
  expect((await s.audit()).findings).toMatchObject([
    { ...violation, related: [revocation.id, s.root.id], message: expect.stringContaining(s.airline.id) },
  ]);
  const own = await s.audit({}, {}, await ledger.token(['reader'], [s.airline.id]));
  expect(own).toMatchObject({
    findings: [violation, { code: 'EVIDENCE_MISSING' }],
    summary: { allows: 1, replayed: 0 },
  });
});

test("a Receipt made with the receiver's stolen key accuses nobody", async () => {
  const s = await scene();
  await s.compromise(s.airline, iso(Date.now() - 1000));
  await s.allow({ parameters: { amount: usd('9000') } });
  const findings = [{ code: 'RECEIPT_IN_DOUBT' }, { code: 'ALLOW_OUT_OF_SCOPE', severity: 'notice' }];
  expect(await s.audit()).toMatchObject({ passed: true, findings, summary: { allows: 1, replayed: 0 } });
});

test("one Receipt's bundle judges it against earlier ALLOWs, and reports on it alone", async () => {
  const s = await scene();
  await s.allow({ parameters: { amount: usd('9000') } });
  const { envelope } = await s.allow();
  const { id } = await s.allow({ envelope });
  expect(await s.audit({}, { id })).toMatchObject({
    findings: [{ code: 'ALLOW_REPLAYED', recordId: id }],
    summary: { allows: 1 },
  });
});

describe('the command', () => {
  const run = (file, ...args) => cli(['verify', file, '--key', ledger.verifierKey, ...args]);
  const json = async (...args) => {
    const { code, stdout } = await run(...args, '--json');
    return { code, ...JSON.parse(stdout) };
  };

  test("finds no violation in the reference's story, and replays every ALLOW", async () => {
    const own = await serve();
    await own.load({ parties: keys, chain: records });
    const { code, stdout } = await cli(['verify', tempFile(await own.bundle()), '--key', own.verifierKey]);
    expect([code, stdout.split('\n')[0]]).toEqual([
      0,
      expect.stringContaining('AUTHENTIC: no violation; 6 of 6 ALLOWs fully replayed'),
    ]);
    expect(stdout).toContain(`3 actions allowed under ${line(2).id}`);
  });

  test('exits 3 on a violation, follows --grace and --strict, and keeps CSV cells as text', async () => {
    const s = await scene();
    await s.add(revoke(s.root, s.alice));
    await s.allow({ after: 10 * MINUTE, terms: { id: '=HYPERLINK("x"),\n1' } });
    const file = tempFile(await ledger.bundle({ decision: s.decision.id }));
    const calls = [[], ['--grace', '3600'], ['--grace', '3600', '--strict'], ['--grace', 'soon']];
    expect((await Promise.all(calls.map((args) => run(file, ...args)))).map(({ code }) => code)).toEqual([
      3, 0, 3, 2,
    ]);
    const rows = (await run(file, '--csv')).stdout.split('\r\n');
    expect(rows).toHaveLength(3);
    expect(rows[1]).toContain(`"violation","ALLOW_AFTER_REVOCATION","'=HYPERLINK(""x""),\\u000a1",`);
  });

  test("--trust puts the auditor's keys in place of the registry", async () => {
    const s = await scene();
    await s.allow();
    const file = tempFile(await ledger.bundle({ decision: s.decision.id }));
    const trust = (pinned) => json(file, '--trust', tempFile(JSON.stringify(pinned)));
    const [alice, ...others] = s.parties.map(({ key }) => key);
    expect(await trust([alice, ...others])).toMatchObject({ code: 0, authentic: true });
    expect(await trust(others)).toMatchObject({ code: 1, error: { code: 'KEY_NOT_PINNED' } });
    expect(
      await trust([{ ...alice, publicKeyJwk: party('real').key.publicKeyJwk }, ...others]),
    ).toMatchObject({ code: 1, error: { code: 'SIGNATURE_INVALID' } });
  });

  test("--expect reconciles with the receiver's own list", async () => {
    const s = await scene();
    const [{ envelope, ...first }, { envelope: other, ...second }] = [await s.allow(), await s.allow()];
    const lost = await receipt(other, s.airline, { verdict: 'DENY' });
    const file = tempFile(await ledger.bundle({ decision: s.decision.id }));
    const expecting = (...list) =>
      json(file, '--expect', tempFile(list.map((each) => JSON.stringify({ receipt: each })).join('\r\n')));
    expect(await expecting(first, second)).toMatchObject({ code: 0, findings: [] });
    const findings = [
      { code: 'RECEIPT_NOT_IN_BUNDLE', recordId: lost.id },
      { code: 'RECEIPT_NOT_EXPECTED', recordId: second.id },
    ];
    expect(await expecting(first, lost)).toMatchObject({ code: 3, findings });
  });
});

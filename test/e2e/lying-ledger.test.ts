import { createPrivateKey } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { describeCoverage } from '#evidence';
import { keyPair } from '#key-pair';
import { parseVerifierKey } from '#tlog';
import { act, decide, fromNow, HOUR, iso, mandate, receipt, revoke, story, usd } from '../support/cast.js';
import { ask, chat } from '../support/coop.js';
import { outcome, reservation } from '../support/extensions.js';
import { signed, textOf } from '../support/forge.js';
import { linesOf, serve } from '../support/ledger.js';
import { cli, tempFile } from '../support/processes.js';
import { runs } from '../support/quick.js';

const ledger = await serve();
const { sign } = keyPair(createPrivateKey(readFileSync(join(ledger.env.LEDGER_DATA_DIR, 'signing-key.pem'))));
const signer = { key: parseVerifierKey(ledger.verifierKey), sign };
const violationsIn = ({ findings }) =>
  findings.filter(({ severity }) => severity === 'violation').map(({ code, index }) => `${code} ${index}`);

/** An ALLOW that passes a total with a reservation. Only the second outcome of that would make room for it. */
async function logLateFailure({ alice, agent, airline }) {
  const decision = await decide(alice, { constraints: { maxUses: 1 } });
  const root = await mandate(decision, alice, agent);
  const [reserved, careless] = [await act(root, agent), await act(root, agent)];
  await ledger.load({ chain: [decision, root] });
  await ledger.client.reserve(reserved, await reservation(reserved, airline));
  await ledger.load(
    {},
    ...(await Promise.all([
      outcome(reserved, airline),
      outcome(reserved, airline, 'FAILED'),
      careless,
      receipt(careless, airline),
    ])),
  );
}

describe('a ledger that signs a bundle again', () => {
  let cast, honest, violations;
  beforeAll(async () => {
    await ledger.client.recordCoop('session', ask('q'));
    const { digest } = await ledger.client.recordCoop('session', chat('q', 'No.', []));
    cast = await story({ evidence: [{ digest, disclosure: 'DIGEST_ONLY', mediaType: 'application/json' }] });
    const wide = await mandate(cast.root, cast.agent, cast.sub, { constraints: {} });
    const envelopes = [
      await act(cast.root, cast.agent, { amount: usd('9000') }),
      await act(cast.child, cast.sub),
      await act(wide, cast.sub),
      await act(cast.root, cast.agent),
    ];
    const receipts = await Promise.all(
      [...envelopes, envelopes[3]].map((each) => receipt(each, cast.airline, { evaluatedAt: fromNow(HOUR) })),
    );
    await ledger.load(cast, wide, await revoke(cast.child, cast.alice), ...envelopes, ...receipts);
    await logLateFailure(cast);
    honest = linesOf(await ledger.bundle({ disclose: 'true' }));
    violations = violationsIn(await ledger.verify(await lie([])));
    expect(violations.map((each) => each.split(' ')[0]).sort()).toEqual([
      ...[
        'ALLOW_AFTER_REVOCATION',
        'ALLOW_ON_INVALID_CHAIN',
        'ALLOW_OUT_OF_SCOPE',
        'ALLOW_OVER_BUDGET',
        'ALLOW_REPLAYED',
        'EVIDENCE_WAS_REJECTION',
      ],
    ]);
  });

  const QUERIES = () => [
    ...[
      { clock: 'claimed' },
      { kind: 'receipt' },
      { kind: 'key' },
      { verdict: 'DENY' },
      { from: fromNow(-HOUR) },
      { later: 'x' },
    ],
    ...[
      { decision: cast.decision.id },
      { under: cast.child.id },
      { party: cast.airline.id },
      { parties: [cast.alice.id] },
    ],
  ];
  const STATUSES = [
    { status: 'NOT_REVOKED', revocation: undefined },
    { at: '1970-01-01T00:00:00Z', status: 'NOT_REVOKED' },
    { cutoffs: [] },
  ];
  const entry = (change) => (lines, i) => lines[i].leaf && (lines[i] = { ...lines[i], ...change });
  const EDITS = {
    unselect: entry({ selected: false }),
    withhold: entry({ body: undefined }),
    'unselect and withhold': entry({ selected: false, body: undefined }),
    drop: (lines, i) => lines.splice(i, 1),
    repeat: (lines, i, j) => lines.splice(j, 0, lines[i]),
    move: (lines, i, j) => lines.splice(j, 0, ...lines.splice(i, 1)),
    'move to the end': (lines, i) => lines.push(...lines.splice(i, 1)),
    status: async (lines, i, j) =>
      lines[i].status && (lines[i] = await signed({ ...lines[i], ...STATUSES[j % 3] }, signer)),
    scope: (lines, i, j, about) => Object.assign(about.query, QUERIES()[i % 10]),
    counts: (lines, i, j, about) => Object.assign(about, { counts: {}, asOf: '1970-01-01T00:00:00Z' }),
  };

  async function lie(edits) {
    const { query, checkpoint, asOf } = honest.at(-1);
    const [lines, about] = [honest.slice(0, -1), { query: { ...query }, checkpoint, asOf }];
    const place = (n) => 1 + (n % (lines.length - 1));
    for (const [name, i, j = 0] of edits) await EDITS[name](lines, place(i), place(j), about);
    const text = await textOf({ lines, about }, signer);
    const statement =
      about.counts && (await signed({ ...linesOf(text).at(-1), counts: about.counts }, signer));
    return statement ? text.replace(/.*\n$/, () => JSON.stringify(statement)) : text;
  }

  async function expectNoCleanAudit(edits) {
    const text = await lie(edits);
    const report = await ledger.verify(text);
    const lost = report.authentic ? violations.filter((each) => !violationsIn(report).includes(each)) : [];
    if (lost.length === 0) return;
    const isCoop = lost.every((each) => each.startsWith('EVIDENCE_WAS_REJECTION'));
    expect(describeCoverage(report.summary)).toMatch(
      isCoop ? /^only |Co-Op entr\w+ is not checked/ : /^only \w+=/,
    );
    if (!isCoop) expect((await ledger.verify(text, { wholeLog: true })).error.code).toBe('BUNDLE_INCOMPLETE');
  }

  test('with any one change is refused, still shows each violation, or says what it does not cover', async () => {
    for (const name of Object.keys(EDITS))
      for (let i = 0; i < honest.length; i++) await expectNoCleanAudit([[name, i, i + 1]]);
  });

  test('with any several changes, likewise', async () => {
    const edit = fc.noBias(
      fc.tuple(fc.constantFrom(...Object.keys(EDITS), 'scope'), fc.nat(999), fc.nat(999)),
    );
    await fc.assert(fc.asyncProperty(fc.array(edit, { minLength: 2, maxLength: 4 }), expectNoCleanAudit), {
      seed: 1,
      numRuns: runs(400),
    });
  });

  test('cannot pass over a Receipt that its own filter selects, and its verdict states that filter', async () => {
    const isRootsReceipt = ({ leaf, body }) =>
      leaf?.kind === 'receipt' && body.record.mandateRef === cast.root.id;
    const last = honest.findLastIndex(isRootsReceipt) - 1;
    const run = async (edits, ...flags) =>
      cli(['verify', tempFile(await lie(edits)), '--key', ledger.verifierKey, ...flags]);
    expect(
      await run([
        ['unselect', last],
        ['scope', 5],
      ]),
    ).toMatchObject({ code: 1, stdout: expect.stringContaining('is not selected') });
    const narrowed = [
      ['scope', 2],
      ['drop', last],
    ];
    expect((await run(narrowed)).stdout.split('\n')[0]).toContain('covers only verdict=DENY');
    expect((await run(narrowed, '--whole-log')).code).toBe(1);
  });
});

test("adding a record clears no violation, in the whole chain's bundle or in the receiver's", async () => {
  const times = [{}, { effectiveAt: -HOUR }, { effectiveAt: HOUR }, { effectiveAt: HOUR, createdAt: HOUR }];
  const steps = fc.array(
    fc.noBias(fc.tuple(fc.constantFrom('allow', 'revoke', 'revoke', 'party', 'key'), fc.nat(99), fc.nat(99))),
    { minLength: 3, maxLength: 6 },
  );
  await fc.assert(
    fc.asyncProperty(steps, async (more) => {
      const cast = await story();
      await ledger.load(cast);
      const token = await ledger.token(['reader'], [cast.airline.id]);
      const since = fromNow(-HOUR);
      const happen = {
        async allow() {
          const envelope = await act(cast.child, cast.sub);
          await ledger.load({}, envelope, await receipt(envelope, cast.airline));
        },
        async revoke(a, b) {
          const now = Date.now();
          const terms = Object.entries(times[b % 4]).map(([name, ms]) => [name, iso(now + ms)]);
          await ledger.post(
            await revoke(cast.chain[a % 3], cast.parties[(a >> 2) % 4], Object.fromEntries(terms)),
          );
        },
        party: (a) => ledger.client.revokeParty({ party: cast.parties[a % 3].id, reason: 'x', since }),
        key: () =>
          ledger.client.markKeyCompromised({
            verificationMethod: cast.agent.verificationMethod,
            reason: 'x',
            since,
          }),
      };
      let before = [];
      for (const [name, a, b] of [['revoke', 1, more[0][2] % 2 ? 0 : 3], ['allow'], ...more]) {
        await sleep(2);
        await happen[name](a, b);
        const bundles = [await ledger.bundle({ decision: cast.decision.id }), await ledger.bundle({}, token)];
        const [all, own] = await Promise.all(
          bundles.map(async (text) => violationsIn(await ledger.verify(text, { graceSeconds: 0 }))),
        );
        expect(all).toEqual(expect.arrayContaining(before));
        expect(own).toEqual(all);
        before = all;
      }
      expect(before.length).toBeGreaterThan(0);
    }),
    { seed: 1, numRuns: runs(12), endOnFailure: true },
  );
});

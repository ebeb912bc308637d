import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { trustIn } from '#client';
import { act, fromNow, HOUR, receipt, revoke, story, usd } from '../../../test/support/cast.js';
import { outcome, reservation, review } from '../../../test/support/extensions.js';
import {
  audit,
  codesOf,
  entryOf,
  signed,
  textOf,
  verifyForged,
  verifyText,
  wholeLog,
} from '../../../test/support/forge.js';
import { erasing } from '../../../test/support/forged-erasure.js';
import { describeCoverage, describeResult, describeScope } from './index.js';

const later = { evaluatedAt: fromNow(120_000) };

/** Alice's chain has a violation. Bob's has an honest action that needs its review and its reservation. */
const [alices, bobs] = [await story(), await story({ constraints: { maxUses: 1 } })];
const [revocation, late] = [await revoke(alices.root, alices.alice), await act(alices.child, alices.sub)];
const violating = await receipt(late, alices.airline, later);
const dirty = [...alices.chain, revocation, late, violating];

const [failed, envelope] = [await act(bobs.child, bobs.sub), await act(bobs.child, bobs.sub)];
const asked = await receipt(envelope, bobs.airline, { verdict: 'REVIEW' });
const honest = [
  ...[...bobs.chain, failed, await reservation(failed, bobs.airline)],
  ...[await outcome(failed, bobs.airline, 'FAILED'), envelope, asked, await review(asked, bobs.alice)],
  await reservation(envelope, bobs.airline),
  await receipt(envelope, bobs.airline, { reasonCodes: ['HUMAN_APPROVED'] }),
];
const log = [...alices.parties, ...bobs.parties, ...dirty, ...honest];
const afterErasure = erasing(log, dirty, alices.decision);
const violationsIn = ({ findings }) => findings.filter(({ severity }) => severity === 'violation');

test('before the erasure there is one violation', async () => {
  const report = await audit(log);
  expect([codesOf(report), report.summary.erased]).toEqual([['ALLOW_AFTER_REVOCATION'], undefined]);
});

test('the verdict says how much is erased, and that fails --strict', async () => {
  const report = await audit(afterErasure, { wholeLog: true });
  expect(report).toMatchObject({ passed: true, findings: [], summary: { wholeLog: true, withheld: 0 } });
  expect(describeResult(report)).toBe('records are ERASED, and of the rest none breaks a rule');
  expect(describeCoverage(report.summary)).toMatch(/^the whole log at size \d+; 6 entries are erased$/);
  expect(describeScope(report.summary).erased).toMatch(
    /^6 entries \(1 decision, 2 mandate, 1 revocation, .*"asked for"\. It is the ledger's word that they held 0 violations/,
  );
  expect((await audit(afterErasure, { strict: true })).passed).toBe(false);
});

test('declared violations fail the audit', async () => {
  const report = await audit(erasing(log, dirty, alices.decision, { violations: 1 }));
  expect([report.passed, describeResult(report)]).toEqual([false, '1 ERASED VIOLATION']);
});

test('a late Receipt is a notice, whatever it says, and is not counted as judged', async () => {
  const records = [
    await receipt(await act(alices.child, alices.sub, { amount: usd('9999') }), alices.airline),
  ];
  records.push(await receipt(late, alices.airline, { verdict: 'DENY' }));
  const report = await audit([...afterErasure, ...records]);
  expect(codesOf(report)).toEqual(['RECEIPT_UNDER_ERASED_CHAIN', 'RECEIPT_UNDER_ERASED_CHAIN']);
  expect([report.passed, report.summary.actions.notReplayed]).toEqual([true, 1]);
});

test("a receiver's list finds its erased Receipt, and misses one that was erased without its chain", async () => {
  const codesIn = async (items) => codesOf(await audit(items, { expected: [violating] }));
  expect(await codesIn(afterErasure)).toEqual(['RECEIPT_ERASED']);
  expect(await codesIn(erasing(log, [violating], bobs.decision))).toContain('RECEIPT_NOT_IN_BUNDLE');
});

describe('a missing body is not excused', () => {
  const stripped = (items, item) =>
    items.map((each) => (each === item ? entryOf(each, { isErased: true }) : each));
  const excuse = afterErasure.at(-1);
  test.each([
    ['with no erasure', stripped(log, violating)],
    ['by an erasure that names others', stripped(erasing(log, [late], alices.decision), violating)],
    [
      'by an erasure that gives another kind',
      erasing(log, [violating], alices.decision, { change: { kind: 'outcome' } }),
    ],
    [
      'for a later entry',
      [
        ...erasing(log, [violating], alices.decision, { change: { index: log.length + 2 } }).with(
          log.indexOf(violating),
          violating,
        ),
        entryOf(asked, { isErased: true }),
      ],
    ],
    ['by an erasure that has no body itself', stripped(afterErasure, excuse)],
  ])('%s', async (_, items) => {
    const { error } = await audit(items);
    expect(error.code).toBe('BUNDLE_INCOMPLETE');
  });

  test('for a kind that is never erased', async () => {
    const ending = {
      kind: 'party-revocation',
      record: { party: bobs.sub.id, effectiveAt: fromNow(0), reason: 'x' },
    };
    const claim = (kind) =>
      erasing(log, [violating], alices.decision, { change: { index: log.length + 1, kind } }).at(-1);
    const codeFor = async (kind) =>
      (await audit([...log, { ...ending, isErased: true }, claim(kind)])).error.code;
    expect([await codeFor('receipt'), await codeFor('party-revocation')]).toEqual([
      'BUNDLE_INCOMPLETE',
      'MALFORMED_RECORD',
    ]);
  });
});

describe('a ledger that erases only some of a chain', () => {
  const someOf = (records) => fc.subarray(records, { minLength: 1 });
  const lies = fc.tuple(someOf([...dirty, ...honest]), fc.constantFrom(alices.decision, bobs.decision));

  test('never gets "no violation", or a strict pass', async () => {
    const singles = dirty.map((record) => [[[record], bobs.decision]]);
    const property = fc.asyncProperty(lies, async ([erased, decision]) => {
      const items = erasing(log, erased, decision);
      const report = await audit(items);
      expect(describeResult(report)).not.toContain('no violation');
      expect(report.summary.erased.entries).toBe(erased.length);
      expect((await audit(items, { strict: true })).passed).toBe(false);
    });
    await fc.assert(property, { seed: 1, numRuns: 30, examples: singles });
  });

  test('accuses nobody under the Decision that it names', async () => {
    const property = fc.asyncProperty(someOf(honest), async (erased) => {
      const report = await audit(erasing(log, erased, bobs.decision));
      expect([codesOf(report), report.summary.usage]).toEqual([['ALLOW_AFTER_REVOCATION'], []]);
    });
    await fc.assert(property, { seed: 1, numRuns: 30, examples: honest.map((record) => [[record]]) });
  });

  test("can accuse someone by naming another Decision, and the verdict then says that this rests on the ledger's word", async () => {
    const approval = honest.find(({ type }) => type === 'review');
    const report = await audit(erasing(log, [approval], alices.decision));
    expect(violationsIn(report).map(({ code }) => code)).toEqual(['ALLOW_WITHOUT_APPROVAL']);
    expect(describeScope(report.summary).erased).toMatch(/1 review.*none of them bears on what is left/);
  });

  test('cannot end an open chain by a status that names an erased revocation', async () => {
    const { lines, about } = await wholeLog(afterErasure);
    const { index, leaf } = lines.find((line) => line.leaf?.kind === 'revocation');
    const cutoff = { cause: 'revocation', index, recordedAt: leaf.recordedAt, effectiveAt: fromNow(-HOUR) };
    const at = lines.findIndex(({ objectRef }) => objectRef === bobs.child.id);
    lines[at] = await signed({ ...lines[at], status: 'REVOKED', revocation: cutoff });
    expect((await verifyForged({ lines, about })).error.code).toBe('STATUS_CONTRADICTED');
  });
});

test('the vector verifies as its README says', async () => {
  const read = (name) => readFileSync(`test/vectors/ledger/erasure/${name}`, 'utf8');
  const verify = (name) => verifyText(read(name), {}, trustIn(read('verifier-key').trim()));
  const [whole, limited] = [await verify('bundle.ndjson'), await verify('party-limited.ndjson')];
  expect([describeResult(whole), codesOf(whole)]).toEqual([
    '1 ERASED VIOLATION',
    ['RECEIPT_UNDER_ERASED_CHAIN'],
  ]);
  expect(describeResult(limited)).toMatch(/^records are ERASED/);
});

test('the whole log shows that a filtered bundle has left out an erasure of its matches', async () => {
  const whole = await wholeLog(afterErasure);
  const lines = whole.lines.filter(
    ({ type, leaf }) => type === 'checkpoint' || ['ledger', 'key'].includes(leaf?.kind),
  );
  const lie = { lines, about: { ...whole.about, query: { principal: alices.alice.id } } };
  const against = async function* () {
    yield Buffer.from(await textOf(whole));
  };
  expect((await verifyForged(lie, { against })).error).toMatchObject({
    code: 'BUNDLE_INCOMPLETE',
    entries: [afterErasure.length],
  });
});

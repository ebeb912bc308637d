import { digestOf } from '#hacp';
import { party } from '../../../test/support/cast.js';
import { approve, confirm, decisionFrom, termsFor } from '../../../test/support/confirmations.js';
import { reject } from '../../../test/support/coop.js';
import { audit, codesOf, textOf, verifyForged, wholeLog } from '../../../test/support/forge.js';
import { describeCoverage } from './index.js';

const alice = party('alice');
const terms = termsFor(alice, party('agent'));
const coop = (entry) => ({ kind: 'coop', record: { session: 's', entry }, salt: 'salt' });
const [question, refusal, approval] = [confirm('r', terms), reject('r', 'No.'), approve('r')].map(coop);
const citing = (entries) =>
  decisionFrom(
    terms,
    alice,
    entries.map(({ record, salt }) => digestOf({ record, submitter: 'test', salt })),
  );
const decision = await citing([question, approval]);

const withholding = ({ lines, about }, index) => ({
  lines: lines.map((line) => (line.index === index ? { ...line, body: undefined } : line)),
  about,
});

test.each([
  ['the approval', [question, decision, approval], ['EVIDENCE_NOT_AN_ACCEPTANCE']],
  ['the confirmation', [approval, decision, question], ['EVIDENCE_NOT_BOUND']],
  ['both', [decision, question, approval], ['EVIDENCE_NOT_BOUND']],
  ['a copy of each', [question, approval, decision, question, approval], []],
])('a ledger logs %s after the Decision', async (_, entries, codes) => {
  const report = await audit([alice, ...entries]);
  expect([codesOf(report), report.summary.confirmations.length]).toEqual([codes, 1 - codes.length]);
});

test.each([2, 3])('withholding cited entry %i makes neither a violation nor a tie', async (index) => {
  const report = await verifyForged(
    withholding(await wholeLog([alice, question, approval, decision]), index),
  );
  expect([codesOf(report), report.summary.confirmations]).toEqual([['EVIDENCE_NOT_DISCLOSED'], []]);
});

test('a Decision is held to a confirmation that it cites after 16 good ones', async () => {
  const good = Array.from({ length: 16 }, (_, n) => [confirm(`q${n}`, terms), approve(`q${n}`)]).flat();
  const entries = [...good, confirm('r', { ...terms, constraints: {} })].map(coop);
  expect(codesOf(await audit([alice, ...entries, await citing(entries)]))).toEqual([
    'EVIDENCE_NOT_AN_ACCEPTANCE',
    'EVIDENCE_TERMS_DIFFER',
  ]);
});

describe('a refusal before the approval', () => {
  const log = () => wholeLog([alice, question, refusal, approval, decision]);

  test('counts, and cannot be moved behind it', async () => {
    const { lines, about } = await log();
    expect(codesOf(await verifyForged({ lines, about }))).toEqual(['EVIDENCE_NOT_AN_ACCEPTANCE']);
    lines.splice(5, 0, ...lines.splice(4, 1));
    expect((await verifyForged({ lines, about })).error.code).toBe('BUNDLE_MALFORMED');
  });

  test('cannot be withheld unsaid, and the whole log proves that it was', async () => {
    const whole = await log();
    const lie = withholding(whole, 3);
    expect(describeCoverage((await verifyForged(lie)).summary)).toContain('1 Co-Op entry is not checked');
    const against = async function* () {
      yield Buffer.from(await textOf(whole));
    };
    expect((await verifyForged(lie, { against })).error).toMatchObject({
      code: 'BUNDLE_INCOMPLETE',
      entries: [3],
    });
    expect((await verifyForged(whole, { against })).authentic).toBe(true);
  });
});

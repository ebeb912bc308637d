import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { trustIn } from '#client';
import { Refusal } from '#hacp';
import { keyPair } from '#key-pair';
import { act, decide, fromNow, HOUR, receipt, revoke, story } from '../../../test/support/cast.js';
import {
  audit,
  codesOf,
  LEDGER,
  signed,
  signer,
  textOf,
  trust,
  verifyForged,
  verifyText,
  wholeLog,
} from '../../../test/support/forge.js';
import { describeCoverage, openStatement, StatusStatement, verifyBundle } from './index.js';

const cast = await story();
const envelope = await act(cast.child, cast.sub, undefined, { createdAt: fromNow(HOUR) });
const allow = await receipt(envelope, cast.airline, { evaluatedAt: fromNow(HOUR) });
const log = [...cast.parties, ...cast.chain, await revoke(cast.root, cast.alice), envelope, allow];
const honest = await wholeLog(log);
const text = await textOf(honest);
const change = (kind, members) =>
  honest.lines.map((line) => (line.leaf?.kind === kind ? { ...line, ...members } : line));
const lie = (lines, query = {}, options = {}) =>
  verifyForged({ lines, about: { ...honest.about, query } }, options);

test('an honest bundle shows its violation, and covers the whole log', async () => {
  const report = await verifyText(text, { wholeLog: true });
  expect([codesOf(report), describeCoverage(report.summary)]).toEqual([
    ['ALLOW_AFTER_REVOCATION'],
    'the whole log at size 11',
  ]);
});

test.each([
  ['marks the Receipt as not selected', change('receipt', { selected: false }), 'BUNDLE_INCOMPLETE'],
  ['withholds the Receipt', change('receipt', { body: undefined }), 'BUNDLE_INCOMPLETE'],
  ['withholds the envelope', change('action-envelope', { body: undefined }), 'BUNDLE_INCOMPLETE'],
  ['withholds the revocation', change('revocation', { body: undefined }), 'BUNDLE_INCOMPLETE'],
  [
    'puts the Receipt before the revocation',
    honest.lines.toSpliced(1 + cast.parties.length + 1, 0, honest.lines.at(-1)).slice(0, -1),
    'BUNDLE_MALFORMED',
  ],
])('a ledger that %s is refused', async (_, lines, code) => {
  expect((await lie(lines)).error).toEqual(expect.objectContaining({ code }));
});

test('a Receipt that stands just ahead of its envelope is judged with it', async () => {
  expect(codesOf(await lie([...honest.lines.slice(0, -2), ...honest.lines.slice(-2).reverse()]))).toEqual([
    'ALLOW_AFTER_REVOCATION',
  ]);
});

test('a Receipt that is parted from its envelope, or follows a later copy of itself, is refused', async () => {
  const other = await act(cast.child, cast.sub);
  for (const added of [other, allow]) {
    const { lines, about } = await wholeLog([...log, added]);
    const swapped = [...lines.slice(0, -2), ...lines.slice(-2).reverse()];
    expect((await verifyForged({ lines: swapped, about })).error.message).toContain('out of order');
  }
});

test('a status cannot make up a revocation for a chain whose Decision is not logged', async () => {
  const { lines, about } = await wholeLog([...cast.parties, cast.root, cast.child, envelope, allow]);
  const revocation = {
    cause: 'revocation',
    index: 0,
    effectiveAt: fromNow(-HOUR),
    recordedAt: fromNow(-HOUR),
  };
  const framed = await Promise.all(
    lines.map((line) => (line.status ? signed({ ...line, status: 'REVOKED', revocation }) : line)),
  );
  expect((await verifyForged({ lines: framed, about })).error.code).toBe('STATUS_CONTRADICTED');
});

test.each(['whole-log', 'party-limited'])(
  "the %s bundle of release 0.1 verifies, though a stranger's Receipts have reordered it",
  async (name) => {
    const read = (file) =>
      readFileSync(new URL(`../../../test/frozen-hostile/0.1/reordered/${file}`, import.meta.url), 'utf8');
    const report = await verifyText(read(`${name}.ndjson`), {}, trustIn(read('verifier-key').trim()));
    expect(report).toMatchObject({ passed: true, summary: { replayed: name === 'whole-log' ? 2 : 0 } });
  },
);

test('a bundle that has every entry, and judges only some, is not the whole log', async () => {
  const { summary } = await lie(change('receipt', { selected: false }), { verdict: 'DENY' });
  expect([summary.wholeLog, describeCoverage(summary)]).toEqual([
    false,
    expect.stringMatching(/^only verdict=DENY/),
  ]);
});

test('a second ledger entry cannot lengthen the grace', async () => {
  const longer = { ...LEDGER, record: { ...LEDGER.record, freshnessWindowSeconds: 1e9 } };
  expect((await audit([...log, longer])).error.code).toBe('BUNDLE_MALFORMED');
});

test('a supersession counts though no status names it', async () => {
  const later = await decide(cast.alice, { supersedes: [cast.decision.id] });
  expect(codesOf(await audit([...log, later]))).toContain('SUPERSEDED_DECISION');
});

describe('what a later release has signed', () => {
  const statusAt = honest.lines.findIndex(({ type }) => type === 'status');
  const status = honest.lines[statusAt];
  const lastLine = (members) => async () =>
    text.replace(
      /.*\n$/,
      JSON.stringify(await signed({ ...JSON.parse(text.split('\n').at(-2)), ...members })),
    );
  const cases = [
    ['a kind of entry', async () => textOf(await wholeLog([...log, { kind: 'later-kind', record: {} }]))],
    ['a version of leaf', async () => textOf(await wholeLog([...log, { ...LEDGER, v: 2 }]))],
    ['a version of HACP', async () => textOf(await wholeLog([...log, { ...envelope, hacpVersion: '0.2' }]))],
    ['a type of line', () => textOf({ ...honest, lines: [...honest.lines, { type: 'usage' }] })],
    [
      'a version of status',
      async () =>
        textOf({ ...honest, lines: honest.lines.with(statusAt, await signed({ ...status, v: 2 })) }),
    ],
    ['a version of bundle', lastLine({ v: 2 })],
    ["a filter's value", lastLine({ query: { kind: 'later-kind' } })],
    ['a filter', lastLine({ query: { region: 'x' } })],
  ];

  test.each(cases)('%s is too new, and not false', async (_, make) => {
    expect((await verifyText(await make())).error).toMatchObject({
      code: 'FORMAT_TOO_NEW',
      unchecked: true,
      message: expect.stringContaining('upgrade'),
    });
  });

  test.each([
    ['INCLUSION_INVALID', text.replace('"kind":"receipt"', '"kind":"later-kind"')],
    ['BUNDLE_ALTERED', text.replace('\n', '\n{"type":"usage"}\n')],
    ['STATEMENT_SIGNATURE_INVALID', text.replace(/"v":1\}\n$/, '"v":2}\n')],
  ])('the same without a good signature is %s', async (code, altered) => {
    expect((await verifyText(altered)).error).toEqual({
      code,
      message: expect.any(String),
      line: code === 'BUNDLE_ALTERED' ? undefined : expect.any(Number),
    });
  });

  test('a statement alone is too new only under the right key', async () => {
    const open = async (by) => openStatement(StatusStatement, await signed({ ...status, v: 2 }, by), trust);
    await expect(open(signer)).rejects.toMatchObject({ code: 'FORMAT_TOO_NEW' });
    await expect(open({ ...signer, sign: keyPair().sign })).rejects.toMatchObject({
      code: 'STATEMENT_SIGNATURE_INVALID',
    });
  });
});

test.each([
  ['as UTF-16', Buffer.from(`\ufeff${text}`, 'utf16le')],
  ['in a Windows code page', Buffer.from(Buffer.from(text).toString('latin1'))],
  ['as ASCII', text.replaceAll('\u2014', '?')],
  [
    'pretty-printed',
    text
      .trimEnd()
      .split('\n')
      .map((line) => JSON.stringify(JSON.parse(line), null, 2))
      .join('\n'),
  ],
  ['cut off', text.slice(0, -50)],
  ['gzipped and cut off', gzipSync(text).subarray(0, 500)],
  ["as a proxy's error page", '<html>502</html>'],
])('a file saved %s is not checked, and not called false', async (_, content) => {
  expect(await verifyText(content)).toMatchObject({
    authentic: false,
    passed: false,
    error: { unchecked: true },
  });
});

test.each([
  ['plain', Buffer.from(text)],
  ['gzipped', gzipSync(text)],
])('an outage while a %s bundle is read is thrown, and is no verdict', async (_, bytes) => {
  const outage = new Refusal('LEDGER_UNREACHABLE', 'the connection broke');
  async function* source() {
    yield bytes.subarray(0, 700);
    throw outage;
  }
  await expect(verifyBundle(source(), trust)).rejects.toBe(outage);
});

test('in the party-limited vector, a backdated revocation does not excuse the ALLOW that came before it', async () => {
  const read = (name) =>
    readFileSync(new URL(`../../../test/vectors/ledger/${name}`, import.meta.url), 'utf8');
  const report = await verifyText(
    read('party-limited.ndjson'),
    { graceSeconds: 0 },
    trustIn(read('verifier-key').trim()),
  );
  expect(codesOf(report)).toEqual(['ALLOW_AFTER_REVOCATION', 'EVIDENCE_MISSING']);
});

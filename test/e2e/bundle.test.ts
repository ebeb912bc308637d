import { createPrivateKey } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { signStatement, writeBundle } from '#evidence';
import { keyPair } from '#key-pair';
import { parseVerifierKey, verifierKey } from '#tlog';
import { act, receipt, revoke, story } from '../support/cast.js';
import { linesOf, serve } from '../support/ledger.js';
import { cli, tempFile } from '../support/processes.js';
import { slowTest } from '../support/quick.js';

const ledger = await serve();
const [cast, unrelated] = [await story(), await story()];
const envelopes = [
  await act(cast.root, cast.agent),
  await act(cast.child, cast.sub),
  await act(cast.root, cast.agent),
];
const receipts = await Promise.all(envelopes.map((envelope) => receipt(envelope, cast.airline)));
await ledger.load(unrelated);
await ledger.load(cast, ...receipts, ...envelopes, await revoke(cast.root, cast.alice));

const text = await ledger.bundle({ decision: cast.decision.id });
const lines = text.trimEnd().split('\n');
const faultOf = async (changed) => (await ledger.verify([changed].flat().join('\n'))).error?.code;
const verify = (content, key = ledger.verifierKey) =>
  cli(['verify', tempFile(content), '--key', key, '--json']);

test("one Receipt's bundle holds what it depends on, the earlier ALLOWs, and nothing else", async () => {
  const entries = linesOf(await ledger.bundle({ id: receipts[1].id })).filter(({ type }) => type === 'entry');
  const ids = entries.map(({ body }) => body.record.id);
  expect(entries.filter(({ selected }) => selected).map(({ body }) => body.record.id)).toEqual([
    receipts[1].id,
  ]);
  expect(ids).toEqual(
    expect.arrayContaining([...cast.chain, envelopes[0], receipts[0], envelopes[1]].map(({ id }) => id)),
  );
  expect(entries.filter(({ leaf }) => leaf.kind === 'revocation')).toHaveLength(1);
  expect(JSON.stringify(entries)).not.toContain(unrelated.alice.id);
});

test('dropping, repeating, swapping or cutting off any line is caught', async () => {
  expect(await faultOf(lines)).toBeUndefined();
  for (const [i, line] of lines.entries()) {
    const edits = [
      lines.toSpliced(i, 1),
      lines.toSpliced(i, 0, line),
      lines.slice(0, i),
      [...lines.slice(0, i), line.slice(0, -9)],
    ];
    if (i > 0) edits.push(lines.toSpliced(i - 1, 2, line, lines[i - 1]));
    for (const edit of edits) expect(await faultOf(edit)).toMatch(/^[A-Z_]+$/);
  }
});

slowTest('changing any value, or adding a member anywhere, is caught', async () => {
  for (const [i, line] of lines.entries()) {
    for (const { 0: token, index } of line.matchAll(/\w(?=",|"\}|"\])|\d(?=[,}])|true|false|\{/g)) {
      const other = { true: 'false', false: 'true', '{': '{"x":1,', 1: '2' }[token] ?? '1';
      const changed = line.slice(0, index) + other + line.slice(index + token.length);
      expect([changed, await faultOf(lines.with(i, changed))]).toEqual([changed, expect.any(String)]);
    }
  }
});

test.each([
  ['as it is', text],
  ['with CRLF, a BOM and blank lines', `\ufeff${text.replaceAll('\n', '\r\n\r\n')}`],
  ['gzipped', gzipSync(text)],
  [
    'with its members in another order',
    linesOf(text)
      .map((line) => JSON.stringify(Object.fromEntries(Object.entries(line).reverse())))
      .join('\n'),
  ],
])('verify exits 0 for the bundle %s', async (_, content) => {
  const { code, stdout } = await verify(content);
  expect([code, JSON.parse(stdout).authentic]).toEqual([0, true]);
});

test.each([
  ['BODY_MISMATCH', text.replace('"100.00"', '"900.00"')],
  ['BUNDLE_ALTERED', lines.toSpliced(-2, 1).join('\n')],
  ['BUNDLE_TRUNCATED', lines.slice(0, -1).join('\n')],
  ['BUNDLE_MALFORMED', gzipSync(text).subarray(0, 900)],
  ['BUNDLE_MALFORMED', ''],
  ['NOTE_KEY_UNKNOWN', text, verifierKey(ledger.verifierKey.split('+')[0], keyPair().publicKey).text],
])('verify exits 1 with %s', async (cause, content, key = undefined) => {
  const { code, stdout } = await verify(content, key);
  expect([code, JSON.parse(stdout)]).toMatchObject([
    1,
    { authentic: false, findings: [], error: { code: cause } },
  ]);
});

test('verify exits 2 for a wrong call', async () => {
  const calls = [
    [tempFile(text)],
    [tempFile(text), '--key', 'nonsense'],
    ['absent', '--key', ledger.verifierKey],
    [],
  ];
  for (const args of calls) expect((await cli(['verify', ...args])).code).toBe(2);
});

describe('a ledger that signs a dishonest bundle', () => {
  const { sign } = keyPair(
    createPrivateKey(readFileSync(join(ledger.env.LEDGER_DATA_DIR, 'signing-key.pem'))),
  );
  const signer = { key: parseVerifierKey(ledger.verifierKey), sign };
  const { query, checkpoint, asOf } = linesOf(text).at(-1);
  const honest = linesOf(text).slice(0, -1);

  async function signed(changed, about = { query }) {
    let result = '';
    for await (const chunk of writeBundle(
      [await Promise.all(changed)],
      { checkpoint, asOf, ...about },
      signer,
    ))
      result += chunk;
    return result;
  }
  const denyRevocation = ({ proof, revocation, ...rest }) =>
    signStatement({ ...rest, status: 'NOT_REVOKED' }, signer, new Date());

  test.each([
    [undefined, honest],
    ['STATUS_CONTRADICTED', honest.filter(({ leaf }) => leaf?.kind !== 'revocation')],
    ['STATUS_CONTRADICTED', honest.map((line) => (line.type === 'status' ? denyRevocation(line) : line))],
    ['STATUS_MISSING', honest.filter(({ objectRef }) => objectRef !== cast.child.id)],
    ['UNKNOWN_KEY', honest.filter(({ body }) => body?.record.controller !== cast.airline.id)],
    ['BUNDLE_ALTERED', [...honest, honest.at(-1)]],
  ])('is caught with %s', async (code, changed) => {
    expect(await faultOf(await signed(changed))).toBe(code);
  });

  test('cannot pass part of the log off as all of it', async () => {
    expect(await faultOf(await signed(honest, { query: {} }))).toBe('BUNDLE_INCOMPLETE');
  });
});

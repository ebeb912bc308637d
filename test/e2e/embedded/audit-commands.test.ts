import { hash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { act, fromNow, HOUR, receipt, story, usd } from '../../support/cast.js';
import { start } from '../../support/in-process.js';
import { ADMIN, newPlace } from '../../support/ledger.js';
import { BIN, launch, tempDir, tempFile } from '../../support/processes.js';

const ledger = await start(await newPlace());
const [cast, other] = [await story(), await story()];
const buy = ({ child, sub }, value, terms) => act(child, sub, { amount: usd(value) }, terms);
const envelopes = [await buy(cast, '100.10'), await buy(cast, '9000'), await buy(cast, '5')];
const receipts = [
  await receipt(envelopes[0], cast.airline, { id: '=1+1\u001b' }),
  await receipt(envelopes[1], cast.airline),
  await receipt(envelopes[2], cast.airline, { verdict: 'DENY', mandateRef: '' }),
];
const elsewhere = await buy(other, '77');
await ledger.load(other, elsewhere, await receipt(elsewhere, other.airline));
await ledger.load(cast, ...receipts, ...envelopes);

const key = ['--key', ledger.verifierKey];
const alices = tempFile(await ledger.bundle({ principal: cast.alice.id }));
const env = { LEDGER_URL: ledger.url, LEDGER_TOKEN: ADMIN };
const follow = (args) => launch(process.execPath, [BIN, ...args, '--follow'], { env });
const overspend = `flight.book, USD 9000.00, by ${cast.sub.id}, at ${cast.airline.id}`;

test("one command exports a person's period, and its sheet adds up to what was spent", async () => {
  const file = join(tempDir(), 'alice.ndjson.gz');
  await ledger.cli(['export', '--principal', cast.alice.id, '--from', fromNow(-HOUR), '--out', file]);
  const { code, stdout, stderr } = await ledger.cli(['actions', file, ...key, '--csv']);
  const [head, ...rows] = stdout
    .trim()
    .split('\r\n')
    .map((line) => line.split(','));
  const column = (name) => rows.map((row) => row[head.indexOf(name)]);
  expect([code, column('charged'), column('findings'), column('receiptId')[0]]).toEqual([
    3,
    ['100.10', '9000.00', ''],
    ['""', '"ALLOW_OUT_OF_SCOPE"', '""'],
    `"'=1+1\\u001b"`,
  ]);
  expect(stderr).toMatch(/by the ledger's clock\n +actions +3 of 3 actions judged\n[^]*USD 9100.10, for 2/);
});

test('search says who did what, in pages and as it happens', async () => {
  const denied = await ledger.cli(['search', '--agent', cast.sub.id, '--verdict', 'DENY']);
  expect(denied.stdout.split('\n')[1].split(/ {2,}/).slice(2)).toEqual([
    ...['receipt', 'DENY', 'flight.book', 'USD 5.00'],
    ...[cast.sub.id, cast.airline.id, receipts[2].id],
  ]);
  const filters = ['search', '--receiver', other.airline.id, '--json'];
  const page = JSON.parse((await ledger.cli([...filters, '--limit', '1'])).stdout);
  expect(page.items).toMatchObject([{ record: elsewhere, about: { amount: '77.00' } }]);

  const follower = follow([...filters, '--cursor', page.next]);
  await follower.printed(/"verdict":"ALLOW"/);
  await ledger.load({}, await receipt(elsewhere, other.airline, { verdict: 'REVIEW' }));
  await follower.printed(/^[^\n]*"verdict":"ALLOW"[^\n]*\n[^\n]*"verdict":"REVIEW"[^\n]*\n$/);
  await follower.stop();
});

test('findings lists what is open in words, says when there is none, and follows', async () => {
  const open = await ledger.cli(['findings', '--principal', cast.alice.id, '--severity', 'violation']);
  expect(open.stdout).toMatch(/^\S+ {2}open {2}ALLOW_OUT_OF_SCOPE \(violation\)[^]*^Open: 1 violation\./m);
  expect(open.stdout).toContain(`${overspend}, in the name of ${cast.alice.id}`);
  const clean = ['findings', '--principal', other.alice.id];
  expect((await ledger.cli(clean)).stdout).toMatch(
    /^Records match, and no finding that this token may see is open/,
  );
  expect(await ledger.cli(['findings', '--agent', 'nobody'])).toMatchObject({
    stdout: '',
    stderr: expect.stringContaining('no record which this token may read names "nobody"'),
  });

  const follower = follow([...clean, '--json']);
  await ledger.load({}, await receipt(elsewhere, other.airline));
  await follower.printed(/^[^\n]*"code":"ALLOW_REPLAYED"[^\n]*\n$/);
  await follower.stop();
});

test('an empty answer says whether the name or the period is at fault, and bad input is refused by name', async () => {
  const out = ['--out', join(tempDir(), 'bundle.ndjson')];
  const calls = [
    [['search', '--principal', cast.sub.id], 0, /may read names ".*" as a principal. Some match --agent/],
    [['export', '--principal', cast.alice.id, '--to', '2001-01-01'], 0, /at other times, and none in that/],
    [['export', '--party', cast.alice.id, ...out], 0, /nothing to judge.*--principal/],
    [['search', '--from', '2026-02-30'], 2, /--from: expected a date that exists/],
  ];
  for (const [args, code, said] of calls)
    expect(await ledger.cli(args)).toMatchObject({ code, stderr: expect.stringMatching(said) });
  for (const route of ['records', 'bundles', 'findings'])
    for (const [query, name] of [
      ['principle=a', 'principle'],
      ['to=May', 'to: expected'],
    ]) {
      const { status, json } = await ledger.http(`/v1/${route}?${query}`);
      expect([status, json.detail]).toEqual([400, expect.stringContaining(name)]);
    }
});

describe('the verifier in one file', () => {
  const download = (name) => ledger.http(`/verifier/${name}`, { token: null });

  test('is served to anyone as a download, with its hash', async () => {
    const { text: sums } = await download('SHA256SUMS');
    expect(sums).toContain('  hacp-verify.mjs\n');
    for (const [sum, name] of sums
      .trimEnd()
      .split('\n')
      .map((line) => line.split('  '))) {
      const { bytes, headers } = await download(name);
      expect([hash('sha256', bytes), headers.get('content-disposition')]).toEqual([
        sum,
        `attachment; filename="${name}"`,
      ]);
      expect(bytes.includes(process.cwd())).toBe(false);
    }
    expect((await download('..%2Fconsole%2Fmain.js')).status).toBe(404);
  });

  test('runs alone in a folder, and answers as the command does', async () => {
    const script = join(tempDir(), 'hacp-verify.mjs');
    writeFileSync(script, (await download('hacp-verify.mjs')).bytes);
    const alone = (args) => launch(process.execPath, [script, ...args, ...key]).done;

    const args = ['verify', alices, '--against', tempFile(await ledger.bundle())];
    const [{ code, stdout }, command] = await Promise.all([alone(args), ledger.cli([...args, ...key])]);
    expect([code, stdout]).toEqual([3, command.stdout]);
    expect(stdout).toMatch(/^AUTHENTIC: 1 VIOLATION; .*3 of 3 actions judged; .*proved complete/);
    expect(stdout).toContain(`\n    ${overspend}\n`);

    const rows = JSON.parse((await alone(['actions', alices, '--json'])).stdout);
    expect(rows.map(({ charged }) => charged)).toEqual(['100.10', '9000.00', null]);
    const edited = tempFile(readFileSync(alices, 'utf8').replace('"9000"', '"90"'));
    expect(await alone(['actions', edited, '--csv'])).toMatchObject({
      code: 1,
      stdout: '',
      stderr: expect.stringMatching(/^NOT AUTHENTIC/),
    });
  });
});

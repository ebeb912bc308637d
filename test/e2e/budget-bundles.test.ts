import { createPrivateKey } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ActionSheet } from '#evidence';
import { digestOf, signRecord } from '#hacp';
import { keyPair } from '#key-pair';
import { parseVerifierKey } from '#tlog';
import { act, fromNow, HOUR, party, receipt, story } from '../support/cast.js';
import { outcome, review } from '../support/extensions.js';
import { textOf } from '../support/forge.js';
import { start } from '../support/in-process.js';
import { linesOf, newPlace, once } from '../support/ledger.js';
import { tempFile } from '../support/processes.js';
import { loadTest } from '../support/quick.js';
import { logSpending } from '../support/spending.js';

const place = await newPlace();
const ledger = await start(place);
const cast = await logSpending(ledger);
const { alice, sub, airline, hotel, decision, root, child } = cast;
const only = (envelope) => ({ actionDigest: digestOf(envelope) });
const against = (text) => ({ against: () => once(Buffer.from(text)) });
const tokenOf = ({ id }) => ledger.token(['reader'], [id]);
const recordsIn = (text) => linesOf(text).flatMap(({ body }) => body?.record ?? []);

/** All that an auditor takes from a bundle. */
async function readingOf(text, options) {
  const observer = new ActionSheet();
  const { error, passed, findings, summary } = await ledger.verify(text, { ...options, observer });
  if (error) return { error };
  const used = summary.usage.map(({ id, used, complete }) => [id, used.amount?.value, used.uses, complete]);
  return { passed, findings, used, ...observer.finish(findings, summary.query) };
}

const USED = [
  [decision.id, '1150.50', 4, true],
  [root.id, '1150.50', 4, true],
  [child.id, '300.00', 2, true],
];

test("a person's bundle gives each total, and a sheet that follows the outcomes", async () => {
  const { used, rows, totals, reserved } = await readingOf(await ledger.bundle({ principal: alice.id }));
  expect(used).toEqual(USED);
  expect(rows.map((row) => [row.receiver, row.verdict, row.amount, row.outcome, row.charged])).toEqual([
    [airline.id, 'ALLOW', '300.00', 'SUCCEEDED', '250.50'],
    [airline.id, 'REVIEW', '200.00', undefined, undefined],
    [airline.id, 'ALLOW', '200.00', 'FAILED', '0.00'],
    [hotel.id, undefined, '100.00', undefined, undefined],
    [airline.id, 'ALLOW', '600.00', undefined, '600.00'],
    [hotel.id, 'ALLOW', '200.00', undefined, '200.00'],
  ]);
  expect(totals).toEqual([{ currency: 'USD', charged: '1050.50', actions: 4 }]);
  expect(reserved).toEqual([{ currency: 'USD', amount: '100.00', actions: 1 }]);
});

test('the bundle of one action holds the earlier and later ones that pass a total with it', async () => {
  const { used, rows } = await readingOf(
    await ledger.bundle(only(cast.careless)),
    against(await ledger.bundle()),
  );
  expect(used).toEqual(USED);
  expect(rows).toMatchObject([{ findings: expect.arrayContaining(['ALLOW_OVER_BUDGET']) }]);
});

test('a bundle that cannot give a whole sum says so', async () => {
  const completeIn = async (query, token) =>
    (await readingOf(await ledger.bundle(query, token))).used.map((each) => each.at(-1));
  expect([
    await completeIn({ id: child.id }),
    await completeIn({}, await tokenOf(sub)),
    await completeIn({}, await tokenOf(hotel)),
    await completeIn(only(cast.last), await tokenOf(alice)),
  ]).toEqual([false, false, false, true].map((complete) => Array(3).fill(complete)));
});

test('with nothing reserved, a bundle holds no later ALLOW, and only one with no period gives the whole sum', async () => {
  const other = await story({ constraints: { maxUses: 5 } });
  const [first, second] = [await act(other.child, other.sub), await act(other.child, other.sub)];
  const later = await receipt(second, other.airline, { evaluatedAt: fromNow(HOUR) });
  await ledger.load(other, first, await receipt(first, other.airline), second, later);
  const one = await ledger.bundle(only(first));
  expect(recordsIn(one)).not.toContainEqual(later);
  expect((await readingOf(one, against(await ledger.bundle()))).used[0]).toEqual([
    other.decision.id,
    undefined,
    1,
    false,
  ]);
  const usedIn = async (query) =>
    (await readingOf(await ledger.bundle(query))).used.map((each) => each.slice(2));
  expect(await usedIn({ decision: other.decision.id })).toEqual(Array(3).fill([2, true]));
  expect(await usedIn({ under: other.child.id })).toEqual([
    [2, false],
    [2, false],
    [2, true],
  ]);
});

test('a receiver reads only what it signed, and an agent what was said about its own envelopes', async () => {
  const whole = await ledger.bundle();
  const seenBy = async (reader, query = {}) => {
    const text = await ledger.bundle(query, await tokenOf(reader));
    expect((await ledger.verify(text, against(whole))).error).toBeUndefined();
    return recordsIn(text).flatMap(({ type, actionDigest }) => (actionDigest ? [[type, actionDigest]] : []));
  };
  const [reviewed, unanswered, last] = [cast.reviewed, cast.unanswered, cast.last].map(digestOf);
  expect(await seenBy(hotel)).toEqual([
    ['reservation', unanswered],
    ['reservation', last],
    ['receipt', last],
  ]);
  expect(await seenBy(hotel, { verdict: 'ALLOW' })).toEqual([
    ['reservation', last],
    ['receipt', last],
  ]);
  expect(await seenBy(sub, only(cast.last))).toEqual([
    ...['review', 'reservation', 'outcome'].map((type) => [type, reviewed]),
    ...[unanswered, last].map((digest) => ['reservation', digest]),
  ]);
});

test('a ledger that leaves out, hides or moves any line or any action changes no result, or is caught', async () => {
  const pem = readFileSync(join(place.LEDGER_DATA_DIR, 'signing-key.pem'));
  const signer = { key: parseVerifierKey(ledger.verifierKey), sign: keyPair(createPrivateKey(pem)).sign };
  const text = await ledger.bundle(only(cast.careless));
  const [honest, whole] = [await readingOf(text), await ledger.bundle()];
  const lines = linesOf(text);
  const { query, checkpoint, asOf } = lines.pop();
  const actionOf = ({ body }) => body?.record.actionDigest ?? (body?.record.action && digestOf(body.record));
  const places = [...lines.keys()].filter((i) => actionOf(lines[i]));
  const lies = [
    ...places.map((i) => lines.toSpliced(i, 1)),
    ...places.map((i) => lines.with(i, { ...lines[i], body: undefined })),
    ...places.map((i) => lines.with(i, lines[i - 1]).with(i - 1, lines[i])),
    ...[...new Set(places.map((i) => actionOf(lines[i])))].flatMap((digest) => {
      const rest = lines.filter((line) => actionOf(line) !== digest);
      return [rest, [...rest, ...lines.filter((line) => actionOf(line) === digest)]];
    }),
    lines.filter(({ leaf }) => !/reservation|outcome|review/.test(leaf?.kind)),
    lines.filter((line) => !actionOf(line) || line.selected),
  ];
  for (const lie of lies) {
    const reading = await readingOf(
      await textOf({ lines: lie, about: { query, checkpoint, asOf } }, signer),
      against(whole),
    );
    if (lie.length < lines.length) expect(reading.error?.code).toBe('BUNDLE_INCOMPLETE');
    else if (!reading.error) expect(reading).toEqual(honest);
  }
});

test('the commands show outcomes, and what is used and left', async () => {
  const run = async (...args) => (await ledger.cli([...args, '--key', ledger.verifierKey])).stdout;
  const file = tempFile(await ledger.bundle({ principal: alice.id }));
  const [verdict, sheet, json, found] = await Promise.all([
    run('verify', file),
    run('actions', file),
    run('actions', file, '--totals', '--json'),
    run('search', '--principal', alice.id, '--kind', 'outcome'),
  ]);
  for (const text of [verdict, sheet]) {
    expect(text).toContain(`${decision.id}: maxTotalAmount USD 1000.00, USD 1150.50 used, USD 0.00 left`);
    expect(text).toContain(`${child.id}: maxUses 10, 2 used, 8 left`);
  }
  expect(sheet).toMatch(/USD 250.50 +SUCCEEDED/);
  expect(sheet).toMatch(/reserved +USD 100.00, for 1 action with no ALLOW/);
  expect(JSON.parse(json)).toContainEqual({
    ...{ id: child.id, kind: 'mandate', total: 'maxTotalAmount', currency: 'USD' },
    ...{ limit: '500.00', used: '300.00', left: '200.00', complete: true },
  });
  expect(found).toMatch(
    new RegExp(`outcome +SUCCEEDED +flight.book +USD 250.50 +${cast.agent.id} +${airline.id}`),
  );
});

describe("a stranger's flood about an envelope", () => {
  const stranger = party('stranger');
  const strange = (n) =>
    n % 2
      ? outcome(cast.cheaper, stranger, 'FAILED')
      : review({ ...only(cast.cheaper), n: n % 16 }, stranger, 'REFUSED');
  beforeAll(() => ledger.register([stranger]));

  test("changes nothing in others' audits", async () => {
    const readings = async () => {
      const texts = [
        await ledger.bundle({ principal: alice.id }),
        await ledger.bundle(only(cast.last)),
        await ledger.bundle({}, await tokenOf(airline)),
      ];
      const options = { ...against(await ledger.bundle()), strict: true };
      return Promise.all(texts.map((text) => readingOf(text, options)));
    };
    const before = await readings();
    await ledger.load({ chain: await Promise.all(Array.from({ length: 300 }, (_, n) => strange(n))) });
    expect([await readings(), before[0].used]).toEqual([before, USED]);
  });

  loadTest('is verified in less memory than it takes', async () => {
    const padding = 'x'.repeat(250_000);
    for (let n = 0; n < 640; n++) {
      const { proof, ...terms } = await strange(n);
      await ledger.client.record(await signRecord({ ...terms, padding }, stranger));
    }
    const [file, whole] = [tempFile(await ledger.bundle(only(cast.last))), tempFile(await ledger.bundle())];
    const { code, stdout } = await ledger.cli(
      ['actions', file, '--against', whole, '--key', ledger.verifierKey],
      {
        env: { NODE_OPTIONS: '--max-old-space-size=128' },
      },
    );
    expect([code, stdout]).toEqual([0, expect.stringContaining('proved complete')]);
  });
});

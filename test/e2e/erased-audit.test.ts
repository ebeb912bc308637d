import { readFileSync } from 'node:fs';
import { describeResult, describeScope } from '#evidence';
import { digestOf } from '#hacp';
import { act, decide, fromNow, HOUR, mandate, party, receipt, revoke, story, usd } from '../support/cast.js';
import { openEndpoint } from '../support/endpoint.js';
import { expectSameAsVerify, itemsOf } from '../support/findings.js';
import { start } from '../support/in-process.js';
import { linesOf, newPlace, once } from '../support/ledger.js';
import { eventually, tempFile } from '../support/processes.js';
import { tracesIn } from '../support/stored-bytes.js';

// What readers see when Alice's Decision is erased. Bob's is not, and has the same agent and the same receiver.

const place = await newPlace();
const ledger = await start({ ...place, LEDGER_WEBHOOK_ALLOW: '127.0.0.1' });
const cast = await story();
const { alice, agent, sub, airline, decision, root, child } = cast;
const [bob, carol, helper] = ['bob', 'carol', 'helper'].map((name) => party(name));
const bobs = await decide(bob);
const bobsRoot = await mandate(bobs, bob, sub, { audience: root.audience });

const SECRET = '777.77';
const over = await act(child, sub, { amount: usd(SECRET) }, { nonce: 'shared' });
const reuse = await act(bobsRoot, sub, undefined, { nonce: 'shared' });
const [careless, replayed] = [await receipt(over, airline), await receipt(reuse, airline)];
const erasedTexts = [decision.id, over.id, careless.id, SECRET];

const bundles = {};
const tokens = {};
let before, cursor, down, up, erasure;

const exportAll = async (when) => {
  bundles[when] = {
    whole: await ledger.bundle(),
    alice: await ledger.bundle({ principal: alice.id }),
    bob: await ledger.bundle({ principal: bob.id }),
  };
};
const holdsErasure = (text) => linesOf(text).some(({ leaf }) => leaf?.kind === 'erasure');
const changes = (items) => items.map(({ code, state }) => `${code} ${state}`).sort();

beforeAll(async () => {
  [down, up] = [await openEndpoint(() => 500), await openEndpoint()];
  for (const { url } of [down, up])
    await ledger.client.webhooks.create({ url, events: ['violation', 'notice'] });
  await ledger.load(
    { parties: [...cast.parties, bob, carol, helper], chain: [...cast.chain, bobs, bobsRoot] },
    over,
  );
  for (const each of [alice, bob, carol, airline])
    tokens[each.id] = await ledger.token(['reader'], [each.id]);
  await ledger.load({}, careless, reuse, replayed, await revoke(decision, alice));
  before = await itemsOf(ledger.client);
  cursor = String(await ledger.size());
  await eventually(() => expect(up.accepted).toHaveLength(before.length));
  await eventually(async () =>
    expect(await tracesIn(place.LEDGER_DATA_DIR, databaseUrl(), [SECRET])).toEqual([SECRET]),
  );
  await exportAll('before');
  const report = await ledger.client.erasures.erase({ decision: decision.id, reason: 'asked for' });
  expect(report).toMatchObject({ entries: 6, violations: 2 });
  erasure = report.logged[0];
  await exportAll('after');
});

const databaseUrl = () => place.LEDGER_EVENT_STORE_URL;

describe('findings', () => {
  test('each gets a last item with no text, and the earlier ones are gone', async () => {
    const items = await expectSameAsVerify(ledger);
    expect(changes(items)).toEqual([
      'ALLOW_OUT_OF_SCOPE erased',
      'ALLOW_REPLAYED erased',
      'ENVELOPE_WITHOUT_RECEIPT erased',
    ]);
    expect(new Set(items.map(({ id }) => id))).toEqual(new Set(before.map(({ id }) => id)));
    for (const item of items) expect(item).toMatchObject({ erasure, recordId: '', related: [], about: {} });
    for (const from of [cursor, before[0].cursor])
      expect((await ledger.client.findings({ cursor: from })).items).toEqual(items);
    expect((await ledger.http('/metrics')).text).not.toMatch(/findings_open\{.*\} [^0]/);
  });

  test('its principal is told, and a stranger is not', async () => {
    const toldTo = async ({ id }) =>
      changes((await ledger.http('/v1/findings', { token: tokens[id] })).json.items);
    expect(await toldTo(alice)).toEqual(['ALLOW_OUT_OF_SCOPE erased', 'ENVELOPE_WITHOUT_RECEIPT erased']);
    expect(await toldTo(carol)).toEqual([]);
  });

  test('a webhook hears of it, and one that was down is never sent the old text', async () => {
    const typesAt = ({ accepted }) =>
      accepted
        .map(({ type }) => type)
        .filter((type) => type.endsWith('erased'))
        .sort();
    const expected = ['finding.erased', 'finding.erased', 'findings.erased'];
    await eventually(() => expect(typesAt(up)).toEqual(expect.arrayContaining(expected)));
    down.answer = () => 204;
    for (const { id } of await ledger.client.webhooks.list()) await ledger.client.webhooks.enable(id);
    await eventually(() => expect(typesAt(down)).toEqual(expect.arrayContaining(expected)));
    expect(down.accepted.filter(({ type }) => !type.endsWith('erased'))).toEqual([]);
  });

  test('no store keeps the text', async () => {
    // A revocation's feed item, which is never erased, names the Decision.
    expect(await tracesIn(place.LEDGER_DATA_DIR, databaseUrl(), [...erasedTexts, child.id])).toEqual([
      decision.id,
    ]);
  });
});

describe('bundles', () => {
  test('one from before verifies as it did', async () => {
    const { findings, summary } = await ledger.verify(bundles.before.whole);
    expect([findings.map(({ code }) => code), summary.erased]).toEqual([
      ['ALLOW_OUT_OF_SCOPE', 'ALLOW_REPLAYED'],
      undefined,
    ]);
  });

  test.each(['whole', 'alice'])(
    'the %s one says what is erased, and exits 3 for its violations',
    async (name) => {
      const text = bundles.after[name];
      const { code, stdout } = await ledger.cli(['verify', tempFile(text), '--key', ledger.verifierKey]);
      expect([code, stdout]).toEqual([
        3,
        expect.stringMatching(
          /^AUTHENTIC: 2 ERASED VIOLATIONS.*6 entries .*are erased\n[^]*erased +6 entries.*"asked for"/,
        ),
      ]);
      for (const secret of erasedTexts) expect(text).not.toContain(secret);
    },
  );

  test('it bears on the queries that may have selected an erased record, and no other bundle holds the new kind', async () => {
    const bears = [
      ...[{ agent: sub.id }, { receiver: airline.id }, { party: agent.id }, { decision: decision.id }],
      ...[{ under: root.id }, { mandate: child.id }, { id: careless.id }, { actionDigest: digestOf(over) }],
      ...[
        { kind: 'receipt' },
        { verdict: 'ALLOW' },
        { from: fromNow(-HOUR) },
        { from: fromNow(HOUR), clock: 'claimed' },
      ],
    ];
    const [{ leaf }] = linesOf(bundles.after.whole).filter(({ index }) => index === erasure);
    const others = [
      ...[
        { principal: bob.id },
        { principal: sub.id },
        { agent: helper.id },
        { decision: bobs.id },
        { kind: 'key' },
      ],
      ...[{ kind: 'outcome' }, { id: replayed.id }, { actionDigest: digestOf(reuse) }],
      ...[{ from: leaf.recordedAt }, { to: fromNow(-HOUR) }],
    ];
    for (const query of [...bears, ...others]) {
      const text = await ledger.bundle(query);
      const { summary, error } = await ledger.verify(text, {
        against: () => once(Buffer.from(bundles.after.whole)),
      });
      const isErased = bears.includes(query);
      expect([query, error, holdsErasure(text), summary.erased !== undefined]).toEqual([
        query,
        undefined,
        isErased,
        isErased,
      ]);
    }
  });

  test('a party-limited one gives only the leaf of an erasure, and only to those who could read a record', async () => {
    const exported = async ({ id }, query = {}) => {
      const text = await ledger.bundle(query, tokens[id]);
      const report = await ledger.verify(text, { against: () => once(Buffer.from(bundles.after.whole)) });
      expect([report.error, text.includes('asked for')]).toEqual([undefined, false]);
      return report.summary.erased && describeResult(report);
    };
    expect(await exported(alice)).toBe('records are ERASED, and of the rest there is nothing to judge');
    expect(await exported(airline)).toMatch(/^records are ERASED/);
    expect([
      await exported(bob),
      await exported(carol),
      await exported(airline, { under: bobsRoot.id }),
    ]).toEqual([undefined, undefined, undefined]);
    // The receiver cannot test who else, or what else, was under the Decision.
    for (const query of [{ agent: helper.id }, { id: 'never logged' }, { kind: 'outcome' }])
      expect(await exported(airline, query)).toMatch(/^records are ERASED/);
  });

  test.each([
    ['before', 'alice', 'before', /^proved complete against the whole log at size \d+$/],
    ['before', 'alice', 'after', /^proved complete against the whole log at size \d+$/],
    [
      'before',
      'bob',
      'after',
      /^proved complete .* on the ledger's word that it selects none of 6 erased entries$/,
    ],
    ['after', 'bob', 'after', /^proved complete .* none of 6 erased entries$/],
    ['after', 'alice', 'after', /^not proved complete: .* 6 entries erased/],
  ])("a bundle from %s, %s's, against the whole log from %s", async (when, who, wholeWhen, words) => {
    const against = () => once(Buffer.from(bundles[wholeWhen].whole));
    const report = await ledger.verify(bundles[when][who], { against, strict: true });
    expect([describeScope(report.summary).completeness, report.passed]).toEqual([
      expect.stringMatching(words),
      who === 'bob',
    ]);
  });

  test('the report, the sheet and a search that finds nothing say so too', async () => {
    const [file, html] = [tempFile(bundles.after.alice), tempFile('')];
    const [, sheet, search] = await Promise.all([
      ledger.cli(['verify', file, '--key', ledger.verifierKey, '--html', html]),
      ledger.cli(['actions', file, '--key', ledger.verifierKey, '--csv']),
      ledger.cli(['search', '--principal', alice.id]),
    ]);
    expect(readFileSync(html, 'utf8')).toMatch(/2 erased violations[^]*Erased: 6 entries/);
    expect([sheet.code, sheet.stderr]).toEqual([3, expect.stringMatching(/erased +6 entries/)]);
    expect(search.stderr).toContain('records that it may select are erased: 6 entries');
  });
});

describe('records', () => {
  test('a look-up gives 410 to an unlimited reader and to the principal, and 404 to others', async () => {
    for (const name of [decision.id, careless.id, digestOf(over)]) {
      const ask = (token) => ledger.http(`/v1/records/${encodeURIComponent(name)}`, { token });
      const answers = await Promise.all(
        [undefined, ...[alice, airline, bob].map(({ id }) => tokens[id])].map(ask),
      );
      expect(answers.map(({ status, json }) => `${status} ${json.code}`)).toEqual([
        '410 ERASED',
        '410 ERASED',
        '404 NOT_FOUND',
        '404 NOT_FOUND',
      ]);
    }
  });

  test('a chain is absent, as a receiver expects, and the message says why to those who may know', async () => {
    const ask = async (id, token) =>
      (await ledger.http(`/v1/chains/${encodeURIComponent(id)}`, { token })).json;
    expect(await ask(child.id)).toMatchObject({ status: 404, detail: expect.stringContaining('erased') });
    expect(await ask(child.id, tokens[airline.id])).toEqual(await ask('never logged', tokens[airline.id]));
  });

  test('no other route serves an erased record, or fails on one', async () => {
    const paths = [
      ...[
        '/v1/records',
        '/v1/records?order=desc&limit=3',
        `/v1/records?party=${sub.id}`,
        '/v1/records?kind=receipt',
      ],
      ...[
        `/v1/impact?party=${sub.id}`,
        `/v1/impact?id=${root.id}`,
        `/v1/reviews?actionDigest=${digestOf(over)}`,
      ],
      ...['/v1/overview', '/v1/coop/interactions', '/v1/coop/rates'],
    ];
    for (const token of [undefined, ...Object.values(tokens)])
      for (const path of paths) {
        const { status, text } = await ledger.http(path, { token });
        expect([path, status, erasedTexts.filter((each) => text.includes(each))]).toEqual([path, 200, []]);
      }
    expect((await ledger.client.overview()).verdicts.receipts).toBe(1);
  });
});

test('a late Receipt is logged, and is a finding in the ledger and in a bundle that selects it', async () => {
  const late = await receipt(await act(child, sub), helper);
  await ledger.load({}, late);
  const open = (await expectSameAsVerify(ledger)).filter(({ state }) => state === 'open');
  expect(open).toMatchObject([{ code: 'RECEIPT_UNDER_ERASED_CHAIN', recordId: late.id, severity: 'notice' }]);
  const { findings } = await ledger.verify(await ledger.bundle({ receiver: helper.id }));
  expect(findings).toMatchObject([{ code: 'RECEIPT_UNDER_ERASED_CHAIN', message: open[0].message }]);
});

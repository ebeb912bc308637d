import { everyItem } from '#client';
import { Stores } from '#storage';
import { decide, party } from '../support/cast.js';
import { accept, ask, cancel, chat, fail, logged, reject } from '../support/coop.js';
import { linesOf, serve } from '../support/ledger.js';
import { cli, tempFile } from '../support/processes.js';
import { tracesIn } from '../support/stored-bytes.js';

let ledger = await serve();
const alice = party('alice');
await ledger.register([alice]);
const send = (session, entries) =>
  ledger.client.recordLines(
    entries.map((entry) => JSON.stringify(entry)),
    { session },
  );
const restingOn = (who, digest) =>
  decide(who, { evidence: [{ digest, disclosure: 'DIGEST_ONLY', mediaType: 'application/json' }] });
async function all(query) {
  const items = [];
  for await (const item of everyItem((page) => ledger.client.interactions({ ...query, ...page, limit: 1 })))
    items.push(item);
  return items;
}

const entries = [
  ...['ok', 'no', 'x', 'y', 'range', 'twice', 'gone', 'late', 'mute', 'open', 'again'].map((refId) =>
    ask(refId),
  ),
  ask('again'),
  ask('odd', { type: 'CONTINUOUS', min: 2, max: 1 }),
  accept('ok', 600),
  reject('no', 'Too much.'),
  chat('c1', 'Stop.', ['x', 'y']),
  chat('c2', 'Hello.', []),
  accept('range', 1001),
  accept('twice', 1),
  reject('twice', 'No.'),
  cancel('gone'),
  fail('gone', -32003),
  fail('late', -32002),
  reject('mute', null),
  accept('stray', 5),
  logged('User', { result: {} }),
  logged('Agent', { method: 'hcp/future', params: {} }),
];
const EXPECTED = {
  ok: 'ACCEPTED',
  no: 'REJECTED Too much.',
  x: 'REJECTED Stop.',
  y: 'REJECTED Stop.',
  c2: 'USER_INITIATED Hello.',
  open: 'PENDING',
  gone: 'CANCELLED',
  late: 'EXPIRED',
  range: 'INVALID INVALID_VALUE',
  twice: 'ACCEPTED SECOND_RESOLUTION',
  mute: 'REJECTED REJECTION_WITHOUT_TEXT',
  again: 'PENDING SECOND_QUESTION',
  odd: 'PENDING MALFORMED_SHAPE',
  stray: 'ACCEPTED ANSWER_WITHOUT_QUESTION',
  null: 'INVALID MALFORMED_MESSAGE',
};

test.each([
  ['forwards', entries],
  ['backwards', entries.toReversed()],
])('entries sent %s join to the same interactions, and breaches are flagged', async (session, list) => {
  const results = await send(session, [
    ...list,
    ...Array.from({ length: 20 }, (_, i) => logged('Agent', { method: `hcp/${i}` })),
  ]);
  expect(results.filter(({ result }) => result !== 'recorded')).toEqual([]);
  const found = await all({ session });
  expect(found).toHaveLength(15);
  expect(
    Object.fromEntries(
      found.map(({ refId, outcome, correction, flags }) => [
        refId,
        [outcome, correction ?? [], flags].flat().join(' '),
      ]),
    ),
  ).toEqual(EXPECTED);
  expect(await send(session, list)).toMatchObject(
    results.slice(0, list.length).map(({ index, digest }) => ({ result: 'duplicate', index, digest })),
  );
});

test('interactions are found by outcome and time, and give acceptance rates', async () => {
  expect((await all({ outcome: 'EXPIRED' })).map(({ session }) => session)).toEqual([
    'forwards',
    'backwards',
  ]);
  expect([await all({ from: '2026-09-13T00:00:00Z' }), await all({ to: '2026-09-12T00:00:00Z' })]).toEqual([
    [],
    [],
  ]);
  expect(JSON.parse((await ledger.cli(['coop', 'rates', '--session', 'forwards', '--json'])).stdout)).toEqual(
    { CONTINUOUS: { accepted: 2, rejected: 4, rate: 2 / 6 } },
  );
});

test('one entry is answered with its proof, digest and flags, and so is its repeat', async () => {
  const entry = accept('q', 1);
  const answer = await ledger.client.recordCoop('a/b #1', entry);
  expect(answer).toMatchObject({
    digest: answer.leaf.digest,
    submitter: 'admin',
    flags: ['ANSWER_WITHOUT_QUESTION'],
  });
  expect(await ledger.client.recordCoop('a/b #1', entry)).toEqual(answer);
});

test('submit --session refuses by name what JSON cannot hold, and records the rest', async () => {
  const withValue = (literal) => JSON.stringify(accept('q', 0)).replace('"value":0', `"value":${literal}`);
  const lines = [
    withValue('NaN'),
    withValue('9007199254740993'),
    withValue(`"${'x'.repeat(530_000)}"`),
    '{"actor":"User"}',
    withValue(`"${'x'.repeat(500_000)}"`),
  ];
  const report = JSON.parse(
    (await ledger.cli(['submit', '--session', 'file', '--json', tempFile(`\ufeff${lines.join('\r\n')}`)]))
      .stdout,
  );
  expect(report.rejections.map(({ code }) => code)).toEqual([
    'NUMBER_NOT_FINITE',
    'NUMBER_NOT_EXACT',
    'TOO_LARGE',
    'MALFORMED_ENTRY',
  ]);
  expect(report.entries).toMatchObject([{ line: 5, digest: expect.stringMatching(/^sha256:/) }]);
});

test("a session is its first submitter's party's, and its text is shown only to them and to those who may disclose", async () => {
  const mallory = party('mallory');
  const [own, colleague, stranger, reader, auditor] = await Promise.all([
    ledger.token(['writer'], ['acme']),
    ledger.token(['writer', 'reader'], ['acme']),
    ledger.token(['writer', 'reader', 'disclose'], [mallory.id]),
    ledger.token(['reader']),
    ledger.token(['reader', 'disclose']),
  ]);
  const write = (token) => ledger.http('/v1/coop/owned/entries', { token, json: reject('q', 'PRIVATE') });
  const { json } = await write(own);
  expect([(await write(colleague)).status, (await write(stranger)).status]).toEqual([201, 403]);
  const lure = await restingOn(mallory, json.digest);
  await ledger.load({ parties: [mallory] }, lure);

  const paths = [
    '/v1/coop/export',
    `/v1/coop/interactions?decision=${lure.id}`,
    '/v1/bundles?disclose=true',
    '/v1/bundles',
    '/v1/records?limit=1000',
  ];
  const sees = (token) =>
    Promise.all(paths.map(async (path) => (await ledger.http(path, { token })).text.includes('PRIVATE')));
  expect(await sees(auditor)).toEqual([true, true, true, false, false]);
  expect(await sees(colleague)).toEqual([true, false, false, false, false]);
  for (const token of [stranger, reader]) expect(await sees(token)).not.toContain(true);
  expect((await ledger.http('/v1/bundles?disclose=true', { token: reader })).status).toBe(403);
});

describe('erasure', () => {
  const WORDS = 'My landlord must not hear of this trip';
  const { LEDGER_DATA_DIR: dataDir, LEDGER_EVENT_STORE_URL: eventStoreUrl } = ledger.env;
  let decisions, before, sessionRows;
  const codesOf = async (text) =>
    (await ledger.verify(text)).findings
      .filter(({ recordId }) => decisions.some(({ id }) => id === recordId))
      .map(({ code }) => code);

  async function withState(use) {
    const stores = await Stores.open({ dataDir, eventStoreUrl });
    return use(stores.state).finally(() => stores.close());
  }

  test('before it, a bundle proves which answer a Decision rests on', async () => {
    const results = await send('session-of-alice', [
      ask('a'),
      accept('a', 1),
      ask('b'),
      reject('b', WORDS),
      chat('c', 'Book it.', []),
    ]);
    decisions = await Promise.all([1, 3, 4].map((i) => restingOn(alice, results[i].digest)));
    await ledger.load({}, ...decisions);
    before = await ledger.bundle({ disclose: true });
    expect(await codesOf(before)).toEqual(['EVIDENCE_WAS_REJECTION', ...Array(3).fill('EVIDENCE_NOT_BOUND')]);
    const digestsOnly = await ledger.verify(await ledger.bundle({ decision: decisions[1].id }));
    expect(digestsOnly).toMatchObject({
      passed: true,
      summary: {
        linkedEvidence: [{ decisionId: decisions[1].id, index: results[3].index, disclosed: false }],
      },
    });
    expect(await all({ decision: decisions[1].id })).toMatchObject([{ reason: 'why b', correction: WORDS }]);
    sessionRows = await withState((state) => state.selectFrom('coop_sessions').selectAll().execute());
  });

  test('after it, neither the text nor its key is stored anywhere, and both bundles verify', async () => {
    const secrets = sessionRows.map(({ secret }) => secret);
    expect(await tracesIn(dataDir, eventStoreUrl, secrets)).toEqual(secrets);
    const { record } = JSON.parse((await ledger.cli(['coop', 'erase', 'session-of-alice', '--json'])).stdout);
    const { secret } = sessionRows.find(({ session }) => session === record.session);
    expect(await tracesIn(dataDir, eventStoreUrl, [WORDS, 'why b', 'session-of-alice', secret])).toEqual([]);

    expect(await all({ session: 'session-of-alice' })).toEqual([]);
    expect(await send('session-of-alice', [ask('d')])).toMatchObject([{ code: 'SESSION_ERASED' }]);
    expect((await ledger.verify(before)).authentic).toBe(true);
    const after = await ledger.bundle({ disclose: true });
    expect(await codesOf(after)).toEqual(Array(3).fill('EVIDENCE_NOT_DISCLOSED'));
    expect(linesOf(after).filter(({ leaf }) => leaf?.kind === 'coop-erasure')).toHaveLength(1);
    await expect(ledger.client.eraseSession('mistyped')).rejects.toMatchObject({ status: 404 });
  });

  test('a restored key revives nothing and is destroyed at the next start, and a rebuild changes nothing', async () => {
    const { note } = await ledger.client.checkpoint();
    await withState(async (state) => {
      for (const { session, secret } of sessionRows)
        await state.updateTable('coop_sessions').set({ secret }).where('session', '=', session).execute();
    });
    expect(await all({ session: 'session-of-alice' })).toEqual([]);
    expect(await send('session-of-alice', [ask('e')])).toMatchObject([{ code: 'SESSION_ERASED' }]);
    await ledger.stop();
    expect(JSON.parse((await cli(['rebuild', '--json'], { env: ledger.env })).stdout).checkpoint).toBe(note);
    ledger = await serve(ledger.env);
    expect(
      await withState((state) =>
        state.selectFrom('coop_sessions').selectAll().where('secret', 'is', null).execute(),
      ),
    ).toHaveLength(1);
    expect(await all({ session: 'backwards' })).toHaveLength(15);
  });
});

test("text that carries a question's refId is a rejection, to the export and to the audit alike", async () => {
  await send('typed', [ask('q'), ask('unrelated')]);
  const { digest } = await ledger.client.recordCoop('typed', chat('q', 'No, keep them.\u202e\u009b', []));
  const decision = await restingOn(alice, digest);
  await ledger.client.record(decision);
  const { stdout } = await ledger.cli(['coop', 'export', '--decision', decision.id]);
  expect(linesOf(stdout)).toMatchObject([{ outcome: 'REJECTED', correction: 'No, keep them.\u202e\u009b' }]);
  const bundle = await ledger.bundle({ decision: decision.id, disclose: 'true' });
  const verified = await cli(['verify', tempFile(bundle), '--key', ledger.verifierKey, '--json']);
  expect(JSON.parse(verified.stdout)).toMatchObject({
    findings: [{ code: 'EVIDENCE_WAS_REJECTION' }, { code: 'EVIDENCE_NOT_BOUND' }],
    summary: { counts: { coop: 2 } },
  });
  const exported = await ledger.cli(['export', '--decision', decision.id, '--disclose']);
  expect(stdout + verified.stdout + exported.stdout).not.toMatch(/[\u202e\u009b]/);
  expect((await ledger.verify(exported.stdout)).authentic).toBe(true);
});

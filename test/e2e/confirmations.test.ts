import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { sql } from 'kysely';
import { LedgerClient } from '#client';
import { digestOf } from '#hacp';
import { READ_MODEL_MIGRATIONS } from '../../libs/storage/src/read-models.js';
import { AUDIENCE, fromNow, HOUR, party, usd } from '../support/cast.js';
import {
  approve,
  confirm,
  decisionFrom,
  EXCHANGES,
  logExchange,
  rootFrom,
  SECRET,
  termsFor,
} from '../support/confirmations.js';
import { accept, ask } from '../support/coop.js';
import { expectSameAsVerify, itemsOf } from '../support/findings.js';
import { codesOf } from '../support/forge.js';
import { start } from '../support/in-process.js';
import { newPlace } from '../support/ledger.js';
import { cli, tempDir, tempFile } from '../support/processes.js';

const place = await newPlace();
let ledger = await start(place);
const [alice, agent, mallory] = [party('alice'), party('agent'), party('mallory')];
await ledger.register([alice, agent, mallory]);
const terms = termsFor(alice, agent);

let sessions = 0;
async function exchange(entries = [confirm('r', terms), approve('r')], client = ledger.client) {
  const session = `session ${sessions++}`;
  const cited = await logExchange(client, session, entries);
  return { session, cited, digests: cited.map(({ digest }) => digest) };
}
const reportOn = async ({ id }, query = { disclose: 'true' }) =>
  ledger.verify(await ledger.bundle({ decision: id, ...query }));
const changesTo = async ({ id }, client = ledger.client) =>
  (await itemsOf(client, { decision: id })).map(
    ({ code, state, recordId }) => `${code} ${state} ${recordId}`,
  );

test.each(EXCHANGES)('a Decision that cites %s', async (_, entries, codes) => {
  const decision = await decisionFrom(terms, alice, (await exchange(entries(terms))).digests);
  await ledger.load({}, decision, await rootFrom(terms, decision, alice));
  const report = await reportOn(decision);
  expect(codesOf(report)).toEqual(codes);
  expect(report.summary.confirmations).toHaveLength(codes.length === 0 ? 1 : 0);
});

test.each([
  ['constraints', { constraints: { maxAmount: usd('599.00') } }],
  ['intent', { intent: { ...terms.intent, parameters: { seat: '1A' } } }],
  ['principal', { principal: { ...terms.principal, organization: mallory.id } }],
  ['supersedes', { supersedes: ['urn:earlier'] }],
])('a Decision may not differ in its %s', async (member, changes) => {
  const decision = await decisionFrom(terms, alice, (await exchange()).digests, changes);
  await ledger.load({}, decision);
  expect((await reportOn(decision)).findings).toMatchObject([
    {
      code: 'EVIDENCE_TERMS_DIFFER',
      severity: 'violation',
      message: expect.stringContaining(`in: ${member}.`),
    },
  ]);
});

test('a Decision is judged across many cited entries, in any order, and supersedes nothing with an empty list', async () => {
  const between = Array.from({ length: 16 }, (_, n) => ask(`q${n}`));
  const { digests } = await exchange([confirm('r', terms), ...between, approve('r')]);
  const decision = await decisionFrom(terms, alice, digests.toReversed(), { supersedes: [] });
  await ledger.load({}, decision);
  expect([await changesTo(decision), (await reportOn(decision)).summary.confirmations.length]).toEqual([
    [],
    1,
  ]);
});

test("a root may be narrower but not wider, whenever it is logged, and a stranger's accuses nobody", async () => {
  const { session, digests } = await exchange();
  const decision = await decisionFrom(terms, alice, digests);
  const wider = await Promise.all(
    [
      { subject: mallory.id },
      { audience: [AUDIENCE, 'https://other.example'] },
      { notAfter: fromNow(2 * HOUR) },
      { maxDelegationDepth: 2 },
      { constraints: {} },
      { permissions: ['flight.book', 'hotel.book'] },
    ].map((changes) => rootFrom(terms, decision, alice, changes)),
  );
  const narrower = await rootFrom(terms, decision, alice, {
    constraints: { maxAmount: usd('5') },
    maxDelegationDepth: 0,
  });
  await ledger.load({}, ...wider.slice(0, 2));
  await ledger.load({}, decision, narrower, wider[2]);
  await ledger.load({}, ...wider.slice(3), await rootFrom(terms, decision, mallory, { constraints: {} }));
  const each = (state) => wider.map(({ id }) => `EVIDENCE_TERMS_DIFFER ${state} ${id}`);
  expect(await changesTo(decision)).toEqual(each('open'));
  const { findings } = await ledger.verify(await ledger.bundle({ agent: mallory.id, disclose: 'true' }));
  expect(findings.map(({ recordId }) => recordId)).toEqual([wider[0].id]);

  await ledger.client.eraseSession(session);
  expect((await changesTo(decision)).filter((change) => change.includes('DIFFER'))).toEqual([
    ...each('open'),
    ...each('erased'),
  ]);
});

test('verify names the confirmation in text, JSON and HTML, and a second Decision made from it', async () => {
  const { cited, digests } = await exchange();
  const [decision, second] = [
    await decisionFrom(terms, alice, digests),
    await decisionFrom(terms, alice, digests),
  ];
  const root = await rootFrom(terms, decision, alice);
  await ledger.load({}, decision, root, second);
  const [confirmationIndex, approvalIndex] = cited.map(({ index }) => index);
  const tie = { decisionId: decision.id, confirmationIndex, approvalIndex, termsDigest: digestOf(terms) };
  const whole = await ledger.verify(await ledger.bundle({ disclose: 'true' }));
  expect(whole.summary.confirmations.at(-2)).toMatchObject({
    ...tie,
    rootMandates: [{ id: root.id, withinTerms: true }],
    sharedWith: [second.id],
  });

  const [file, html] = [
    tempFile(await ledger.bundle({ decision: decision.id, disclose: 'true' })),
    join(tempDir(), 'report.html'),
  ];
  const { stdout } = await cli(['verify', file, '--key', ledger.verifierKey, '--html', html]);
  const words = `is tied to the confirmation in Co-Op entry ${confirmationIndex}, approved in entry ${approvalIndex}, with the termsDigest ${tie.termsDigest}`;
  for (const text of [stdout, readFileSync(html, 'utf8')]) expect(text).toContain(words);

  const undisclosed = await reportOn(decision, {});
  expect([undisclosed.summary.confirmations, codesOf(undisclosed)]).toEqual([
    [],
    Array(2).fill('EVIDENCE_NOT_DISCLOSED'),
  ]);
});

test('citing an erased entry besides hides neither other terms nor a refusal', async () => {
  const refused = await exchange([confirm('r', terms), accept('r', 'change')]);
  const erased = await exchange([ask('q')]);
  await ledger.client.eraseSession(erased.session);
  const decision = await decisionFrom(terms, alice, [...refused.digests, ...erased.digests], {
    constraints: {},
  });
  await ledger.load({}, decision);
  expect(codesOf(await reportOn(decision))).toEqual([
    'EVIDENCE_NOT_AN_ACCEPTANCE',
    'EVIDENCE_TERMS_DIFFER',
    'EVIDENCE_NOT_DISCLOSED',
  ]);
});

test("a party learns nothing of another's session by citing it", async () => {
  const client = new LedgerClient({
    ...ledger,
    token: await ledger.token(['reader', 'writer'], [mallory.id]),
  });
  const own = (await exchange([ask('q')], client)).digests;
  const guess = termsFor(mallory, agent);
  const decisions = [
    await decisionFrom(guess, mallory, own),
    await decisionFrom(guess, mallory, [...own, ...(await exchange([ask('q')])).digests]),
    await decisionFrom(guess, mallory, (await exchange()).digests),
  ];
  await ledger.load(
    {},
    ...decisions,
    await rootFrom(guess, decisions[2], mallory, { maxDelegationDepth: 2 }),
  );
  expect((await itemsOf(client)).map(({ code, recordId }) => [code, recordId])).toEqual([
    ['EVIDENCE_NOT_BOUND', decisions[0].id],
  ]);
});

test('the live findings are those of verify, and quote nothing', async () => {
  const items = JSON.stringify(await expectSameAsVerify(ledger));
  for (const text of [SECRET, digestOf(terms), '9000.00']) expect(items).not.toContain(text);
});

test('a ledger that was judged without these rules is judged again when it is upgraded', async () => {
  const { readModels } = ledger.stores;
  await sql`delete from finding_terms`.execute(readModels);
  for (const statement of READ_MODEL_MIGRATIONS['006-confirmations']()) await statement.execute(readModels);
  await ledger.close();
  ledger = await start(place);
  expect((await expectSameAsVerify(ledger)).length).toBeGreaterThan(20);
});

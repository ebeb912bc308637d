import { sql } from 'kysely';
import { LedgerClient } from '#client';
import { run } from '#sql';
import { READ_MODEL_MIGRATIONS } from '../../libs/storage/src/read-models.js';
import { act, fromNow, party, receipt, story, usd } from '../support/cast.js';
import { openEndpoint } from '../support/endpoint.js';
import { outcome, reservation, review } from '../support/extensions.js';
import { expectSameAsVerify, itemsOf } from '../support/findings.js';
import { start } from '../support/in-process.js';
import { newPlace } from '../support/ledger.js';
import { eventually } from '../support/processes.js';
import { shops } from '../support/totals.js';

const place = { ...(await newPlace()), LEDGER_WEBHOOK_ALLOW: '127.0.0.1' };
let ledger = await start(place);

const clientFor = async (id, roles = ['reader']) =>
  new LedgerClient({ ...ledger, token: await ledger.token(roles, [id]), retries: 0 });
const changesUnder = async ({ decision }) =>
  (await itemsOf(ledger.client, { decision: decision.id }))
    .filter(({ code }) => code !== 'ENVELOPE_WITHOUT_RECEIPT')
    .map(({ code, state }) => `${code} ${state}`);

async function newCast() {
  const cast = await shops({ maxTotalAmount: usd('1000') });
  await ledger.load(cast);
  const order = (value) => act(cast.child, cast.sub, { amount: usd(value) });
  async function reserve(value) {
    const envelope = await order(value);
    await ledger.client.reserve(envelope, await reservation(envelope, cast.airline));
    await ledger.load({}, await receipt(envelope, cast.airline));
    return envelope;
  }
  async function allowUnreserved(value) {
    const envelope = await order(value);
    const allow = await receipt(envelope, cast.second);
    await ledger.load({}, envelope, allow);
    return allow;
  }
  return { ...cast, order, reserve, allowUnreserved };
}

test("a careless receiver's ALLOW over a total reaches a webhook, and nobody is told a sum", async () => {
  const [cast, endpoint] = [await newCast(), await openEndpoint()];
  const { id } = await ledger.client.webhooks.create({ url: endpoint.url, events: ['violation'] });
  await cast.reserve('612.34');
  const allow = await cast.allowUnreserved('500');
  await eventually(() => expect(endpoint.accepted).toHaveLength(1));
  await ledger.client.webhooks.delete(id);
  const over = { code: 'ALLOW_OVER_BUDGET', state: 'open', recordId: allow.id };
  expect(endpoint.accepted[0]).toMatchObject({
    type: 'violation',
    data: { ...over, about: { receiver: cast.second.id, amount: '500.00' } },
  });

  const open = async ({ id }) => itemsOf(await clientFor(id), { state: 'open' });
  const [byAlice, byCareless] = [await open(cast.alice), await open(cast.second)];
  expect(byAlice).toEqual([endpoint.accepted[0].data]);
  expect(byCareless).toMatchObject([{ ...over, related: [] }]);
  expect([await open(cast.airline), await open(cast.sub)]).toEqual([[], []]);
  expect(JSON.stringify([byAlice, byCareless])).not.toMatch(/(?<![:\d])(612\.34|1,?112\.34|387\.66|112\.34)/);
  expect(byCareless[0].message).not.toContain('maxTotalAmount');
  const receiver = await clientFor(cast.second.id, ['reader', 'status', 'writer', 'feed']);
  await expect(receiver.webhooks.create({ url: endpoint.url, events: ['notice'] })).rejects.toMatchObject({
    status: 403,
  });
});

test('the sum in a finding about a Mandate is shown to its principal, and to no receiver or agent', async () => {
  const cast = await story({ constraints: { maxAmount: usd('600'), maxUses: 5 } });
  await ledger.load(cast);
  for (const value of ['400', '377']) {
    const envelope = await act(cast.child, cast.sub, { amount: usd(value) });
    await ledger.load({}, envelope, await receipt(envelope, cast.airline));
  }
  const isTold = async ({ id }) => JSON.stringify(await itemsOf(await clientFor(id))).includes('777.00');
  expect(await Promise.all(cast.parties.map(isTold))).toEqual([true, false, false, false]);
});

test('a registrar reads and follows the findings of a person whom it names, and of nobody else', async () => {
  const cast = await newCast();
  const allow = await cast.allowUnreserved('1');
  const query = { principal: cast.alice.id };
  const [own, other] = await Promise.all(
    ['did:web:alice.example', party('bob').id].map((id) => clientFor(id, ['reader', 'registrar'])),
  );
  expect(await itemsOf(own, query)).toMatchObject([{ recordId: allow.id }]);
  const stream = own.followFindings(query);
  expect((await stream.next()).value).toMatchObject({ recordId: allow.id });
  await stream.return();
  expect([await itemsOf(own), await itemsOf(other, query)]).toEqual([[], []]);
});

test('a reservation puts an earlier unreserved ALLOW over the total, also after a restart', async () => {
  const cast = await newCast();
  await cast.allowUnreserved('300');
  const last = await cast.allowUnreserved('300');
  await changesUnder(cast);
  await ledger.close();
  ledger = await start(place);
  await cast.reserve('700');
  expect(await itemsOf(ledger.client, { decision: cast.decision.id, severity: 'violation' })).toMatchObject([
    { code: 'ALLOW_OVER_BUDGET', recordId: last.id },
  ]);
});

test('a late approval, reservation and outcome each clear their finding', async () => {
  const cast = await newCast();
  const envelope = await cast.order('100');
  const asked = await receipt(envelope, cast.airline, { verdict: 'REVIEW' });
  await ledger.load({}, envelope, await receipt(envelope, cast.airline, { reasonCodes: ['HUMAN_APPROVED'] }));
  await ledger.load({}, await review(asked, cast.alice));
  await ledger.load({}, asked);
  await ledger.load({}, await outcome(envelope, cast.airline, 'UNKNOWN'));
  await ledger.client.reserve(envelope, await reservation(envelope, cast.airline));
  await ledger.load({}, await outcome(envelope, cast.airline));
  expect(await changesUnder(cast)).toEqual([
    ...['ALLOW_WITHOUT_APPROVAL open', 'ALLOW_WITHOUT_RESERVATION open'],
    ...['EVIDENCE_MISSING open', 'ALLOW_WITHOUT_APPROVAL retracted', 'EVIDENCE_MISSING retracted'],
    ...['OUTCOME_UNKNOWN open', 'ALLOW_WITHOUT_RESERVATION retracted', 'OUTCOME_UNKNOWN retracted'],
  ]);
});

test('an outcome by a stolen key is in doubt, and its receiver is not accused for contradicting it', async () => {
  const cast = await newCast();
  const stolen = party('stolen', {}, cast.airline.id);
  stolen.verificationMethod = stolen.key.verificationMethod = `${cast.airline.id}#stolen`;
  await ledger.register([stolen]);
  const [envelope, since] = [await cast.reserve('900'), fromNow(-1000)];
  await ledger.load({}, await outcome(envelope, stolen, 'FAILED'), await outcome(envelope, cast.airline));
  await cast.reserve('900');
  const open = async () =>
    (await itemsOf(ledger.client, { decision: cast.decision.id, state: 'open' })).map(
      ({ severity, code }) => `${severity} ${code}`,
    );
  expect(await open()).toEqual(['violation OUTCOMES_CONFLICT']);
  await ledger.client.markKeyCompromised({
    verificationMethod: stolen.verificationMethod,
    since,
    reason: 'Stolen.',
  });
  expect((await open()).sort()).toEqual(['notice OUTCOMES_CONFLICT', 'notice OUTCOME_IN_DOUBT']);
  await expectSameAsVerify(ledger);
});

test('a ledger that was judged without totals is judged again when it is upgraded', async () => {
  const before = await itemsOf(ledger.client);
  const { readModels } = ledger.stores;
  for (const statement of ['delete from finding_terms', 'drop table budgets'])
    await run(readModels, statement);
  for (const statement of READ_MODEL_MIGRATIONS['008-audited-totals']({ count: sql`bigint` }))
    await statement.execute(readModels);
  await ledger.close();
  ledger = await start(place);
  expect(await expectSameAsVerify(ledger)).toEqual(before);
});

test("a ledger whose sequencer has lost its sums reports its own reservations' faults", async () => {
  const cast = await newCast();
  const first = await cast.reserve('600');
  // The rows with no fact are left, since by those the sequencer would notice the loss.
  await run(ledger.stores.readModels, "delete from budget_facts where fact <> ''");
  await ledger.close();
  ledger = await start(place);
  await ledger.client.reserve(first, await reservation(first, cast.second));
  expect(await changesUnder(cast)).toEqual(['RESERVATION_INVALID open', 'RESERVATION_OVER_BUDGET open']);
  await expectSameAsVerify(ledger);
});

import { digestOf } from '#hacp';
import { act, decide, fromNow, HOUR, mandate, receipt, revoke } from '../support/cast.js';
import { accept, ask } from '../support/coop.js';
import {
  erasureCast,
  expectGone,
  isReadable,
  leftIn,
  metric,
  reason,
  served,
} from '../support/erasure-cast.js';
import { outcome } from '../support/extensions.js';
import { start } from '../support/in-process.js';
import { newPlace } from '../support/ledger.js';
import { slowTest } from '../support/quick.js';
import { logSpending } from '../support/spending.js';

const place = await newPlace();
const ledger = await start(place);
const { agent, airline, person, proposal, chain } = await erasureCast(ledger);
const { erasures } = ledger.client;
const plan = (selector) => erasures.plan({ ...selector, reason });
const erase = (selector) => erasures.erase({ ...selector, reason });
const of = ({ decision }) => ({ decision: decision.id });
const reasonsOf = ({ kept }) => kept.map((each) => each.reason);

async function expectRefused(attempt, code, message = '') {
  const size = await ledger.size();
  await expect(attempt()).rejects.toMatchObject({ code, message: expect.stringContaining(message) });
  expect(await ledger.size()).toBe(size);
}

test('a dry run changes nothing, and exactly what it shows then goes, from the stores too', async () => {
  const [gone, other] = [await chain({ cites: true, actions: 2 }), await chain({ cites: true })];
  const size = await ledger.size();
  const planned = await plan(of(gone));
  expect(planned).toMatchObject({
    state: 'planned',
    entries: 7,
    kinds: { decision: 1, mandate: 1, 'action-envelope': 2, receipt: 2, revocation: 1 },
    decisions: [{ id: gone.decision.id, principal: gone.principal.id, entries: 7 }],
    sessions: [gone.session],
    kept: [],
  });
  expect(await ledger.size()).toBe(size);
  expect(await leftIn(place, [gone.words])).toEqual([gone.words]);

  const { cursor } = await erasures.ids();
  expect(await erase({ ...of(gone), plan: planned.plan })).toEqual({
    ...planned,
    state: 'finished',
    logged: [size],
  });
  await expectGone(ledger, place, gone);
  expect(await isReadable(ledger, gone.session)).toBe(false);
  expect(await ledger.statusOf(gone.root)).toBe('REVOKED');
  expect(await served(ledger, other.records)).toEqual(other.records);
  expect(await isReadable(ledger, other.session)).toBe(true);
  expect((await erasures.ids({ cursor })).items).toEqual(
    [gone.root, gone.decision].map(({ id }) => ({ hash: digestOf(id) })),
  );
  expect(await erase(of(gone))).toMatchObject({ entries: 0, logged: [] });
  expect([
    await metric(ledger, 'erasure_queued_steps'),
    await metric(ledger, 'erasure_pending_entries'),
  ]).toEqual([0, 0]);
});

slowTest('reservations, outcomes and reviews go too, and the violations are counted', async () => {
  const { decision, alice } = await logSpending(ledger);
  await ledger.load({}, await revoke(decision, alice));
  const { items } = await ledger.client.findings({
    principal: alice.id,
    state: 'open',
    severity: 'violation',
  });
  const report = await erase({ decision: decision.id });
  expect(report.kinds).toMatchObject({ reservation: 4, outcome: 2, review: 1, 'action-envelope': 5 });
  expect([report.violations, items.length > 0]).toEqual([items.length, true]);
  expect((await ledger.http(`/v1/records?decision=${decision.id}`)).json.items).toEqual([]);
});

test('a live chain and bad input are refused with the reason, and change nothing', async () => {
  const live = await chain({ live: true });
  await ledger.load({}, await revoke(live.decision, live.principal, { effectiveAt: fromNow(HOUR) }));
  await expectRefused(() => erase(of(live)), 'CHAIN_LIVE', 'is live');
  await expectRefused(() => plan(of(live)), 'CHAIN_LIVE');
  await expectRefused(() => erase({ principal: live.principal.id }), 'CHAIN_LIVE', live.decision.id);
  await expectRefused(() => erase({ decision: live.root.id }), 'BAD_BODY', live.decision.id);
  await expectRefused(() => erase({ decision: 'mistyped' }), 'NOT_FOUND');
  await expectRefused(() => erase({ principal: 'mistyped' }), 'NOT_FOUND');
  await expectRefused(() => erase({ before: fromNow(HOUR) }), 'BAD_BODY', 'future');
  await expectRefused(() => erase({}), 'BAD_BODY', 'exactly one');
  await expectRefused(() => erase({ ...of(live), principal: 'x' }), 'BAD_BODY', 'exactly one');
  await expectRefused(() => erasures.erase({ ...of(live), reason: ' ' }), 'BAD_BODY', 'reason');
  await expectRefused(() => erase({ ...of(live), dry_run: true }), 'BAD_BODY', 'dry_run');
});

test('nothing goes if the log has added to it since the dry run, though other writes do no harm', async () => {
  const ended = await chain();
  const first = await plan(of(ended));
  await ledger.load({}, await act(ended.root, agent));
  await expectRefused(() => erase({ ...of(ended), plan: first.plan }), 'PLAN_CHANGED');
  const second = await plan(of(ended));
  await chain({ principal: ended.principal });
  expect(await erase({ ...of(ended), plan: second.plan })).toMatchObject({ entries: first.entries + 1 });
});

test("a principal's ended chains go, and the others are listed with the reason", async () => {
  const principal = await person();
  const [ended, live, held] = [
    await chain({ principal }),
    await chain({ principal, live: true }),
    await chain({ principal }),
  ];
  const member = await person();
  const claim = { principal: { id: member.id, type: 'HUMAN', organization: principal.id } };
  const members = await chain({ principal: member, terms: claim });
  await erasures.hold({ ...of(held), reason: 'Case 1' });
  const report = await erase({ principal: principal.id });
  expect(report.decisions.map(({ id }) => id)).toEqual([ended.decision.id]);
  expect(Object.fromEntries(report.kept.map((each) => [each.decision, each.reason]))).toEqual({
    [live.decision.id]: 'LIVE',
    [held.decision.id]: 'HELD',
    [members.decision.id]: 'OTHER_PRINCIPAL',
  });
  const staying = [live, held, members].flatMap(({ records }) => records);
  expect(await served(ledger, [...ended.records, ...staying])).toEqual(staying);
});

test('a Mandate that leads to two Decisions is counted once, and keeps neither from going', async () => {
  const first = await chain();
  const second = await chain({ principal: first.principal });
  const both = await mandate(first.decision, agent, agent, { parentMandateRef: second.root.id });
  await ledger.load({}, both);
  expect(await erase({ principal: first.principal.id })).toMatchObject({ entries: 11, kept: [] });
  expect(await served(ledger, [...first.records, ...second.records, both])).toEqual([]);
});

test('a stranger neither keeps a chain live, nor loses what is under a chain of their own', async () => {
  const [principal, mallory] = [await person(), await person('mallory')];
  const decision = await decide(principal);
  const expired = await mandate(decision, principal, agent, { notAfter: fromNow(-HOUR) });
  const own = await chain({ principal: mallory, live: true, terms: { supersedes: [decision.id] } });
  const [, , envelope] = own.records;
  const staying = [await receipt(envelope, airline, { mandateRef: expired.id })];
  const squatter = await mandate(decision, mallory, mallory, { notAfter: '2099-01-01T00:00:00Z' });
  await ledger.load({}, decision, expired, squatter, ...staying);
  const report = await erase({ decision: decision.id });
  expect(report).toMatchObject({ entries: 3, kept: [{ reason: 'OTHER_CHAIN', entries: 1 }] });
  expect(await served(ledger, [...own.records, ...staying, squatter])).toEqual([...own.records, ...staying]);
  expect(await ledger.statusOf(own.root)).toBe('NOT_REVOKED');
});

describe('a Co-Op session', () => {
  test("stays if a stranger's Decision cites it, which does not keep it from going with its own", async () => {
    const victim = await chain({ cites: true });
    const [thief, squatter] = [
      await chain({ cites: victim.cited }),
      await chain({ cites: victim.cited, live: true }),
    ];
    expect(await erase(of(thief))).toMatchObject({ sessions: [], kept: [{ reason: 'SESSION_NOT_OWN' }] });
    expect(await isReadable(ledger, victim.session)).toBe(true);
    expect(await erase(of(victim))).toMatchObject({ sessions: [victim.session] });
    expect(await served(ledger, squatter.records)).toEqual(squatter.records);
  });

  test('goes with the last of the Decisions that share it', async () => {
    const first = await chain({ cites: true });
    const second = await chain({ principal: first.principal, cites: first.cited, live: true });
    expect(reasonsOf(await erase(of(first)))).toEqual(['SESSION_SHARED']);
    expect(await isReadable(ledger, first.session)).toBe(true);
    await second.end();
    expect(await erase(of(second))).toMatchObject({ sessions: [first.session], kept: [] });
  });

  test('with no confirmation goes only with a Decision that came from the same token', async () => {
    const logged = async (session, token) => {
      const path = `/v1/coop/${session}/entries`;
      await ledger.http(path, { json: ask('r'), token });
      return { session, digests: [(await ledger.http(path, { json: accept('r', 5), token })).json.digest] };
    };
    const own = await chain({ cites: await logged('own') });
    const other = await chain({ cites: await logged('other', await ledger.token(['writer'])) });
    expect(await erase(of(own))).toMatchObject({ sessions: ['own'] });
    expect(await erase(of(other))).toMatchObject({
      sessions: [],
      kept: [{ reason: 'SESSION_NOT_OWN', session: 'other' }],
    });
  });
});

test('what comes after an erasure goes with the next, by Decision, by principal or by age', async () => {
  const ended = await chain();
  await erase(of(ended));
  const [, , envelope] = ended.records;
  for (const selector of [
    () => of(ended),
    () => ({ principal: ended.principal.id }),
    () => ({ before: fromNow(0) }),
  ]) {
    const late = [await receipt(envelope, airline), await act(ended.root, agent)];
    if (selector().decision) late.push(await outcome(envelope, airline));
    await ledger.load({}, ...late);
    await ledger.size();
    const report = await erase(selector());
    expect(report.decisions).toContainEqual({
      id: selector().decision ?? digestOf(ended.decision.id),
      entries: late.length,
    });
    expect(await served(ledger, late)).toEqual([]);
  }
});

test("before goes by the ledger's time, which no party can backdate, and tells of records under no Decision", async () => {
  const [old, addedTo, backdated] = [await chain(), await chain(), await chain({ live: true })];
  const expiredLate = await decide(old.principal);
  const orphan = await act({ id: 'never-logged' }, agent);
  await ledger.load({}, expiredLate, orphan);
  await ledger.size();
  const before = fromNow(0);
  const long = { effectiveAt: '2001-01-01T00:00:00Z', createdAt: '2001-01-01T00:00:00Z' };
  await ledger.load(
    {},
    await revoke(backdated.decision, backdated.principal, long),
    await mandate(expiredLate, old.principal, agent, {
      validFrom: '2000-01-01T00:00:00Z',
      notAfter: long.createdAt,
    }),
    await receipt(addedTo.records[2], airline, {}, new Date(long.createdAt)),
  );
  const { decisions, kept } = await erase({ before });
  expect(decisions.map(({ id }) => id)).toEqual([old.decision.id]);
  expect(kept.filter((each) => each.reason === 'RECENT').map(({ decision }) => decision)).toEqual(
    [addedTo.decision, backdated.decision, expiredLate].map(({ id }) => id),
  );
  expect(kept.at(-1)).toMatchObject({ reason: 'NO_DECISION', entries: 1 });
  expect(await served(ledger, [orphan])).toEqual([orphan]);
});

describe('a hold', () => {
  test('keeps a chain and its session until it is released, and records who did each and why', async () => {
    const held = await chain({ cites: true });
    const { id: by, token } = await ledger.client.createToken({ name: 'counsel', roles: ['privacy'] });
    const request = { json: { ...of(held), reason: 'Case 2' }, token };
    const { json: hold } = await ledger.http('/v1/holds', request);
    expect(hold).toMatchObject({ ...of(held), covers: 'records', placed: { by, reason: 'Case 2' } });
    expect((await ledger.http('/v1/holds', request)).json.id).toBe(hold.id);
    await expectRefused(() => erase(of(held)), 'UNDER_HOLD', `${hold.id}: Case 2`);
    await expectRefused(() => ledger.client.eraseSession(held.session), 'UNDER_HOLD', hold.id);

    const released = await erasures.release(hold.id, { reason: 'Settled' });
    expect(released).toMatchObject({ placed: hold.placed, released: { by: 'admin', reason: 'Settled' } });
    expect(await erasures.release(hold.id, { reason: 'Again' })).toEqual(released);
    expect((await erasures.holds()).items.map(({ id }) => id)).not.toContain(hold.id);
    expect((await erasures.holds({ released: true })).items).toContainEqual(released);
    expect((await ledger.http(`/v1/coop/${held.session}`, { method: 'DELETE', token })).status).toBe(200);
    expect((await ledger.http('/v1/erasures', { json: { ...of(held), reason }, token })).json.entries).toBe(
      5,
    );
    expect(await erasures.hold({ ...of(held), reason: 'Too late' })).toMatchObject({ covers: 'erased' });
  });

  test("on a principal covers later Decisions, an organization's people, and proposals that were never signed", async () => {
    const [principal, member] = [await person(), await person()];
    expect(await erasures.hold({ principal: principal.id, reason: 'Case 3' })).toMatchObject({
      covers: 'nothing',
    });
    const claim = { principal: { id: member.id, type: 'HUMAN', organization: principal.id } };
    for (const held of [await chain({ principal }), await chain({ principal: member, terms: claim })])
      await expectRefused(() => erase(of(held)), 'UNDER_HOLD');
    const { session } = await proposal(principal);
    await expectRefused(() => ledger.client.eraseSession(session), 'UNDER_HOLD');
  });

  test('keeps a Receipt that names its chain, though the envelope goes', async () => {
    const [held, ended] = [await chain(), await chain()];
    const both = await receipt(ended.records[2], airline, { mandateRef: held.root.id });
    await ledger.load({}, both);
    await erasures.hold({ ...of(held), reason: 'Case 4' });
    expect(await erase(of(ended))).toMatchObject({ entries: 5, kept: [{ reason: 'HELD', entries: 1 }] });
    expect(await served(ledger, [both, ...ended.records])).toEqual([both]);
  });

  test('keeps a Mandate that is delegated from its chain, whatever Decision that names', async () => {
    const [held, ended] = [await chain(), await chain()];
    await ledger.load({}, await mandate(ended.decision, agent, agent, { parentMandateRef: held.root.id }));
    await erasures.hold({ ...of(held), reason: 'Case 8' });
    await expectRefused(() => erase(of(ended)), 'UNDER_HOLD', 'Case 8');
  });

  test('on a Decision that is not logged keeps the Receipts that name its Mandates', async () => {
    const ended = await chain();
    const unlogged = await decide(ended.principal);
    const root = await mandate(unlogged, ended.principal, agent);
    const both = await receipt(ended.records[2], airline, { mandateRef: root.id });
    await ledger.load({}, root, both);
    await erasures.hold({ decision: unlogged.id, reason: 'Case 9' });
    await erase(of(ended));
    expect(await served(ledger, [both, ...ended.records])).toEqual([both]);
  });

  test('is refused on a Mandate, holds any text, and is listed in pages', async () => {
    const { root, decision } = await chain();
    await expectRefused(() => erasures.hold({ decision: root.id, reason }), 'BAD_BODY', decision.id);
    await expectRefused(() => erasures.release('hold_none', { reason }), 'NOT_FOUND');
    const odd = await Promise.all(
      ['a\0b', "'; --", 'é'].map((id) => erasures.hold({ decision: id, reason: id })),
    );
    const { items } = await erasures.holds();
    expect(items).toEqual(expect.arrayContaining(odd.map(({ covers: _, ...hold }) => hold)));
    const { next } = await erasures.holds({ limit: 1 });
    expect((await erasures.holds({ cursor: next })).items).toEqual(items.slice(1));
    expect(await metric(ledger, 'holds')).toBe(items.length);
  });
});

test('a privacy token that is limited to parties is refused, even for its own', async () => {
  const { principal, session } = await chain({ cites: true });
  const token = await ledger.token(['privacy', 'reader', 'writer'], [principal.id]);
  const json = { principal: principal.id, reason };
  const calls = [
    ['/v1/erasures', { json }],
    ['/v1/erasures/ids', {}],
    ['/v1/holds', { json }],
    ['/v1/holds', {}],
    ['/v1/holds/hold_1/release', { json: { reason } }],
    [`/v1/coop/${session}`, { method: 'DELETE' }],
  ];
  for (const [path, call] of calls)
    expect([path, (await ledger.http(path, { ...call, token })).status]).toEqual([path, 403]);
});

slowTest('the log still verifies after all of that', async () => {
  expect(await ledger.verify(await ledger.bundle(), { wholeLog: true })).toMatchObject({ authentic: true });
});

import { digestOf, Refusal } from '#hacp';
import { emptyLogState } from '#kinds';
import { contentOf, LIMITS } from '#rules';
import {
  act,
  decide as makeDecision,
  fromNow,
  HOUR,
  mandate,
  party,
  revoke,
  story,
} from '../../../../../test/support/cast.js';
import { device, personalKeyEntry } from '../../../../../test/support/personal-keys.js';
import { decodeEvent } from '../format/event.js';
import { submissionOf } from '../format/submission.js';
import { Trees } from '../format/trees.js';
import { Batch } from './batch.js';
import { decide } from './decide.js';
import { place } from './place.js';

const cast = await story();
const { alice, agent, sub, decision, root, child } = cast;
const key = (who, verificationMethod = who.verificationMethod) => ({
  kind: 'key',
  record: { ...who.key, verificationMethod },
});
const change = (what, verificationMethod, effectiveAt = fromNow(0), reason = 'why') => ({
  kind: 'key-change',
  record: { verificationMethod, change: what, effectiveAt, reason },
});
const endOf = ({ id }, effectiveAt) => ({
  kind: 'party-revocation',
  record: { party: id, reason: 'why', effectiveAt },
});
const keys = cast.parties.map((who) => key(who));
const LONG = 'x'.repeat(LIMITS.idBytes + 1);

/** Given a log that holds `items`, `when` decides one more, and gives the outcome and the entries that it added. */
function given(items, { overlongNames = [], capacity } = {}) {
  const log = { ...emptyLogState(), now: Date.now(), overlongNames: new Set(overlongNames) };
  let trees = new Trees();
  function when(item, request) {
    const submission = { ...submissionOf(item.kind ? item : contentOf(item), 'test'), request };
    const before = structuredClone(log);
    decide(submission, log);
    expect(structuredClone(log)).toEqual(before);

    const batch = new Batch(trees, fromNow(0), capacity);
    const result = place(submission, log, batch);
    const events = batch.events().map((data, i) => decodeEvent(data, trees.log.size + i));
    trees = batch.trees;
    const outcome = result.code ?? (result.leaf ? 'recorded' : 'repeat');
    return { ...result, outcome, added: events.map(({ entry }) => entry.record) };
  }
  for (const item of items) expect(when(item).outcome).toBe('recorded');
  return { when };
}

test.each([
  ['a record by an unknown key', [], decision, 'UNKNOWN_KEY'],
  ['a Mandate before its Decision', keys, child, 'recorded'],
  ['the same record', [...keys, decision], decision, 'repeat'],
  [
    'a Decision that differs only in unsigned members',
    [...keys, decision],
    { ...decision, attestation: { ...decision.attestation, assuranceLevel: 'HACP_L3' } },
    'repeat',
  ],
  [
    'a repeat after its key was compromised',
    [...keys, root, change('compromised', alice.verificationMethod)],
    root,
    'repeat',
  ],
  [
    "a Mandate under a Decision's id",
    [...keys, decision],
    await mandate(decision, alice, agent, { id: decision.id }),
    'ID_CONFLICT',
  ],
  [
    'a Mandate by a compromised key',
    [...keys, change('compromised', alice.verificationMethod)],
    root,
    'KEY_COMPROMISED',
  ],
  [
    'an envelope by a compromised key',
    [...keys, change('compromised', sub.verificationMethod)],
    await act(child, sub),
    'recorded',
  ],
  [
    'a record signed after a retirement',
    [...keys, change('retired', alice.verificationMethod, fromNow(-HOUR))],
    root,
    'KEY_RETIRED',
  ],
  [
    'a record signed before it',
    [...keys, change('retired', alice.verificationMethod, fromNow(HOUR))],
    root,
    'recorded',
  ],
  ['another key under a used id', keys, key(party('other'), alice.verificationMethod), 'KEY_CONFLICT'],
  ['a change to an unknown key', [], change('retired', 'absent'), 'UNKNOWN_KEY'],
  [
    'a compromised key under a new id',
    [...keys, change('compromised', alice.verificationMethod)],
    key(alice, 'new'),
    'KEY_COMPROMISED',
  ],
  [
    'a Co-Op entry in an erased session',
    [{ kind: 'coop-erasure', record: { session: digestOf('s') } }],
    { kind: 'coop', record: { session: 's' } },
    'SESSION_ERASED',
  ],
  [
    'a second description of the ledger',
    [],
    { kind: 'ledger', record: { origin: 'x', verifierKey: 'key', freshnessWindowSeconds: 30 } },
    'TYPE_NOT_SUPPORTED',
  ],
  ['an id over the limit', keys, await makeDecision(alice, { id: LONG }), 'TOO_LARGE'],
  ['a reference over the limit', keys, await revoke({ id: LONG }, alice), 'TOO_LARGE'],
])('%s', (_, log, item, outcome) => {
  expect(given(log).when(item)).toMatchObject({
    outcome,
    added: outcome === 'recorded' ? [item.record ?? item] : [],
  });
});

test('an id over the limit may be named if the log holds it, and may not be taken again', async () => {
  const { when } = given(keys, { overlongNames: [LONG] });
  expect(when(await revoke({ id: LONG }, alice)).outcome).toBe('recorded');
  expect(when(await act(child, sub, {}, { id: LONG })).outcome).toBe('TOO_LARGE');
});

test.each([
  ['effective', cast.chain, alice],
  ['void', cast.chain, cast.airline],
  ['pending', [child], alice],
])('a revocation is %s', async (standing, chain, issuer) => {
  expect(given([...keys, ...chain]).when(await revoke(child, issuer))).toMatchObject({
    outcome: 'recorded',
    standing,
  });
});

describe.each([
  ['a retirement', (at) => change('retired', alice.verificationMethod, at)],
  ['a compromise', (at) => change('compromised', alice.verificationMethod, at)],
  ['a party revocation', (at) => endOf(alice, at)],
])('%s that is sent again', (_, dated) => {
  const first = dated(fromNow(-1000));
  test('is a repeat, though it is dated later', () =>
    expect(given([...keys, first]).when(dated(fromNow(0)))).toMatchObject({
      outcome: 'repeat',
      index: keys.length,
      added: [],
    }));
  test('is new if it moves the time earlier, or gives another reason', () => {
    expect(given([...keys, first]).when(dated(fromNow(-HOUR))).outcome).toBe('recorded');
    expect(
      given([...keys, first]).when({ ...first, record: { ...first.record, reason: 'other' } }).outcome,
    ).toBe('recorded');
  });
});

test('a compromise marks every id of the key, in the same batch', () => {
  const { added, unfinished } = given([key(alice, 'a'), key(agent), key(alice, 'b')]).when(
    change('compromised', 'b'),
  );
  expect([added.map(({ verificationMethod }) => verificationMethod), unfinished]).toEqual([
    ['b', 'a'],
    false,
  ]);
});

test('with more ids than a batch holds, it is unfinished until all are marked', () => {
  const ids = [...'abcde'].map(digestOf);
  const { when } = given(
    ids.map((id) => key(alice, id)),
    { capacity: 2500 },
  );
  const stolen = change('compromised', ids[0]);
  const rounds = [when(stolen), when(stolen), when(stolen)];
  expect(rounds.map(({ unfinished }) => unfinished)).toEqual([true, true, false]);
  expect(rounds.flatMap(({ added }) => added.map(({ verificationMethod }) => verificationMethod))).toEqual(
    ids,
  );
});

test.each([
  ['a member of the wrong type', { kind: 'key', record: { ...alice.key, controller: 1 } }],
  ['a member missing', { kind: 'party-revocation', record: { party: alice.id } }],
  ['the shape of another kind', { kind: 'mandate', record: decision }],
  ['an unknown kind', { kind: 'note', record: { id: 'note' } }],
])('no feature can submit a record with %s, which a verifier would refuse', (_, content) => {
  expect(() => submissionOf(content, 'test')).toThrow(Refusal);
});

test("the largest cascade fits in the smallest store's append", async () => {
  const named = (n) => device('p', String(n).padStart(LIMITS.idBytes - 2, '0'));
  const first = named('first');
  const vouched = Array.from({ length: LIMITS.vouchedKeysPerPerson }, (_, n) =>
    personalKeyEntry(named(n), first),
  );
  const log = given([await personalKeyEntry(first), ...(await Promise.all(vouched))], {
    capacity: 900 * 1024,
  });
  const { unfinished, added } = log.when(
    change('compromised', first.verificationMethod, fromNow(0), 'x'.repeat(100_000)),
  );
  expect([unfinished, added.length]).toEqual([false, 1 + LIMITS.vouchedKeysPerPerson]);
});

test('mending the ids of a compromised key leaves alone what it vouched for', async () => {
  const [phone, laptop] = [device('p', 'phone'), device('p', 'laptop')];
  const log = given([key(phone), key(phone, 'alias'), await personalKeyEntry(laptop, phone)]);
  const { added } = log.when(change('compromised', 'alias'), { spare: 'all' });
  expect(added.map(({ verificationMethod }) => verificationMethod)).toEqual(['alias', 'p#phone']);
});

import { fromNow, HOUR, iso, mandate, revoke, story } from '../../../test/support/cast.js';
import {
  chainAmong,
  cutoffKeyOf,
  cutoffOf,
  cutoffsByKey,
  cutoffsOf,
  decisiveCutoffs,
  groupBy,
  judge,
  standingOf,
  targetOf,
} from './index.js';

const cast = await story();
const { alice, agent, sub, airline, decision, root, child } = cast;
const T = Date.now();
const chain = chainAmong(child.id, cast.chain);
const logged = (kind, record, recordedAt = T, index = 1) =>
  cutoffOf({ kind, record, index, recordedAt: iso(recordedAt) });
const revoked = async (object, issuer, times, ...place) =>
  logged('revocation', await revoke(object, issuer, times), ...place);
const among =
  (...cutoffs) =>
  (target) =>
    groupBy(cutoffs, targetOf).of(target);
const statusAt = (cutoff, moment, of = chain) => judge(of, among(cutoff), moment).status;

test.each([
  ['the principal', 'Decision', alice, decision, 'effective'],
  ['the agent', 'Decision', agent, decision, 'void'],
  ['the principal', 'child', alice, child, 'effective'],
  ['its subject', 'child', sub, child, 'effective'],
  ['the sub-agent', 'root', sub, root, 'void'],
  ['the receiver', 'child', airline, child, 'void'],
])('a revocation by %s of the %s', async (_, __, issuer, object, standing) => {
  expect(standingOf({ issuer: issuer.id, objectRef: object.id }, chainAmong(object.id, cast.chain))).toBe(
    standing,
  );
  expect(statusAt(await revoked(object, issuer), { now: T })).toBe(
    standing === 'void' ? 'NOT_REVOKED' : 'REVOKED',
  );
});

test('a revocation that is not scheduled applies at once, and in history from when it was recorded at the latest', async () => {
  const fast = await revoked(root, alice, { createdAt: iso(T + HOUR) });
  expect([{ now: 0 }, { at: T - 1 }, { at: T }].map((moment) => statusAt(fast, moment))).toEqual([
    'REVOKED',
    'NOT_REVOKED',
    'REVOKED',
  ]);
});

test('a scheduled one applies from its time', async () => {
  const later = await revoked(root, alice, { createdAt: iso(T), effectiveAt: iso(T + HOUR) });
  expect([T + HOUR - 1, T + HOUR].map((now) => statusAt(later, { now }))).toEqual(['NOT_REVOKED', 'REVOKED']);
});

test("an operator's cutoff ends the chains of its key or party, and not those of an object with that id", () => {
  const since = { effectiveAt: fromNow(0), reason: 'x' };
  const cutoffs = [
    logged('key-change', { verificationMethod: agent.verificationMethod, change: 'compromised', ...since }),
    logged('party-revocation', { party: sub.id, ...since }),
    logged('party-revocation', { party: child.id, ...since }),
  ];
  expect(cutoffs.map((cutoff) => statusAt(cutoff, { now: T }))).toEqual([
    'REVOKED',
    'REVOKED',
    'NOT_REVOKED',
  ]);
});

test.each([
  ['lacks a link', async () => [decision, child]],
  [
    'is its own parent',
    async () => [decision, await mandate(root, agent, sub, { id: child.id, parentMandateRef: child.id })],
  ],
  [
    'has a Decision for a parent',
    async () => [decision, await mandate(root, agent, sub, { id: child.id, parentMandateRef: decision.id })],
  ],
])('a chain that %s is never NOT_REVOKED, and can be revoked', async (_, records) => {
  const broken = chainAmong(child.id, await records());
  expect(judge(broken, among(), { now: T }).status).toBe('UNKNOWN');
  expect(statusAt(await revoked(child, sub), { now: T }, broken)).toBe('REVOKED');
});

test('a backdated revocation is the first in force, and does not hide the one that was known first', async () => {
  const known = await revoked(root, alice, { createdAt: iso(T) }, T, 1);
  const backdated = await revoked(child, agent, { effectiveAt: iso(T - HOUR) }, T + HOUR, 2);
  const neither = await revoked(child, sub, { createdAt: iso(T + 1) }, T + 1, 3);
  expect(decisiveCutoffs(cutoffsOf(chain, among(known, backdated, neither)))).toEqual([backdated, known]);
  expect(decisiveCutoffs(cutoffsOf(chain, among(known, neither)))).toEqual([known]);
});

test("a store that is filed by issuer gives the same cutoffs, and is not asked for a stranger's", async () => {
  const pairs = cast.chain.flatMap((object) =>
    [alice, agent, sub, airline].map((issuer) => [object, issuer]),
  );
  const all = await Promise.all(
    pairs.map(([object, issuer], index) => revoked(object, issuer, {}, T, index)),
  );
  all.push(logged('party-revocation', { party: sub.id, effectiveAt: iso(T) }, T, 99));
  const filed = groupBy(all, cutoffKeyOf);
  const read = [];
  const cutoffsAt = cutoffsByKey((key) => (read.push(...filed.of(key)), filed.of(key)));
  const binding = cutoffsOf(chain, cutoffsAt);
  expect(binding).toEqual(cutoffsOf(chain, among(...all)));
  expect([binding.length, read.length]).toEqual([7, 7]);
});

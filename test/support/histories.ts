import { randomUUID } from 'node:crypto';
import fc from 'fast-check';
import { digestOf, signDecision, signRecord } from '#hacp';
import { act, fromNow, HOUR, party, receipt, story, usd } from './cast.js';

// Histories of records that are validly signed and otherwise arbitrary: they refer to the wrong kind, to strangers, to
// records that come later or never, and to themselves.

const step = fc.record({
  kind: fc.constantFrom(
    'decision',
    'mandate',
    'mandate',
    'action-envelope',
    'receipt',
    'receipt',
    'revocation',
  ),
  /** Each is taken modulo the number of things that there are to choose from. */
  picks: fc.array(fc.nat(10_000), { minLength: 8, maxLength: 8 }),
  extreme: fc.nat(23),
});

export const scripts = (maxLength) =>
  fc.record({
    steps: fc.array(fc.noBias(step), { minLength: maxLength >> 1, maxLength }),
    order: fc.noShrink(fc.array(fc.noBias(fc.nat()), { minLength: 64, maxLength: 64 })),
  });

const many = (count, item) => Array.from({ length: count }, (_, i) => item(i));
const nested = (depth) => (depth === 0 ? 1e21 : [nested(depth - 1)]);
const ODD_TEXT = '\0\ud800\u202e"\\/%__proto__';

/** `extremes` also gives ids, lists and times that are at the limits, and far past them. */
export async function historyOf({ steps, order }, { extremes = false } = {}) {
  // An audience of its own, so that its receiver sees no other history in the same log.
  const audience = `https://${randomUUID()}.example`;
  const cast = await story({}, audience);
  const parties = [...cast.parties, party('mallory', { audiences: ['https://mallory.example'] })];
  const envelope = await act(cast.child, cast.sub);
  const records = [...cast.chain, envelope, await receipt(envelope, cast.airline)];
  const ids = [...records.map(({ id }) => id), `absent-${randomUUID()}`];
  const first = ids.length;
  for (const { extreme } of steps) {
    const padding = { 0: '協'.padEnd(100_000, 'x'), 1: '協'.repeat(1300), 2: ODD_TEXT }[extreme];
    ids.push(`${(extremes && padding) || ''}${randomUUID()}`);
  }

  for (const [i, { kind, picks, extreme: choice }] of steps.entries()) {
    const extreme = extremes ? choice : -1;
    const pick = (n, items) => items[picks[n] % items.length];
    const [signer, other] = [pick(0, parties), pick(1, parties)];
    // Half of the references lead into the honest chain, so that something is at stake.
    const ref = (n) => (picks[n] % 2 ? ids[(picks[n] >> 1) % 3] : ids[(picks[n] >> 1) % ids.length]);
    const list = (item) =>
      ({ 0: many(20_000, String), 3: many(999, item), 4: many(30_000, String) })[extreme] ?? [];
    const time = (ms) => fromNow(ms).replace('Z', `${'0'.repeat({ 5: 50_000, 6: 30 }[extreme] ?? 0)}Z`);
    const when =
      { 7: '0000-01-01T00:00:00+23:59', 8: '9999-12-31T23:59:59-23:59' }[extreme] ??
      time(pick(4, [-HOUR, 0, HOUR]));
    const members = {
      9: Object.fromEntries(many(999, (n) => [`c${n}`, n])),
      10: {
        deep: nested(58),
        toString: 1,
        constructor: null,
        maxAmount: { currency: { toString: 1 }, value: [] },
      },
    }[extreme];
    const header = { hacpVersion: '0.1', type: kind, id: ids[first + i] };

    if (kind === 'decision') {
      const draft = {
        ...{ ...header, state: 'ATTESTED', createdAt: when, evidence: [], fieldSources: [] },
        principal: { id: signer.id, type: 'HUMAN', ...(picks[5] % 4 === 0 && { organization: other.id }) },
        intent: { type: 'flight.book', statement: '' },
        constraints: members ?? {},
        supersedes: [...new Set([ref(2), ...list(String)])],
      };
      records.push(
        await signDecision(draft, { method: 'DIRECT_CONFIRMATION', assuranceLevel: 'HACP_L1' }, signer),
      );
      continue;
    }
    const terms = {
      mandate: () => ({
        ...{ issuer: signer.id, subject: other.id, decisionRef: picks[6] % 2 ? ids[0] : ref(2), nonce: 'n' },
        ...(picks[5] % 3 && { parentMandateRef: ref(3) }),
        ...{
          permissions: ['flight.book'],
          constraints: members ?? cast.root.constraints,
          maxDelegationDepth: 1,
        },
        audience: [...new Set([pick(7, [audience, other.id]), ...list((n) => `${'a'.repeat(200)}${n}`)])],
        ...{ validFrom: time(-2 * HOUR), notAfter: when },
      }),
      'action-envelope': () => ({
        ...{ agent: signer.id, mandateRef: ref(2), nonce: pick(3, ['a', 'b']), createdAt: when },
        action: {
          type: 'flight.book',
          target: `${audience}/1`,
          parameters: { amount: usd('400'), ...members },
        },
      }),
      receipt: () => ({
        ...{
          verifier: signer.id,
          verdict: pick(5, ['ALLOW', 'ALLOW', 'DENY']),
          mandateRef: pick(6, [ref(2), ref(2), '']),
        },
        actionDigest: digestOf(
          picks[7] % 2
            ? pick(3, records)
            : pick(
                3,
                records.filter(({ action }) => action),
              ),
        ),
        ...{ reasonCodes: list(String), policyVersion: '', evaluatedAt: when },
      }),
      revocation: () => ({
        issuer: signer.id,
        objectRef: ref(2),
        reason: 'x',
        effectiveAt: when,
        createdAt: time(0),
      }),
    }[kind]();
    records.push(await signRecord({ ...header, ...terms }, signer));
  }
  const shuffled = records
    .map((record, i) => [order[i % order.length], record])
    .sort(([a], [b]) => a - b)
    .map(([, record]) => record);
  return { ...cast, parties, ids, records: shuffled };
}

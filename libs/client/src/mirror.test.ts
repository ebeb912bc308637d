import { jest } from '@jest/globals';
import { toBase64 } from '#bytes';
import { checkStapledStatus, signStatement } from '#evidence';
import { canonicalJson } from '#hacp';
import { keyPair } from '#key-pair';
import { chainAmong, chainDigestOf, cutoffOf, feedItemOf, PackedJson } from '#rules';
import { Frontier, leafHash, verifierKey } from '#tlog';
import { act, iso, mandate, party, revoke, story } from '../../../test/support/cast.js';
import { MirrorClosed, RevocationMirror, trustIn } from './index.js';

const signerOf = ({ publicKey, sign }) => ({ key: verifierKey('log.example', publicKey), sign });
const [ledger, impostor] = [signerOf(keyPair()), signerOf(keyPair())];
const cast = await story();
const held = { decision: cast.decision, mandates: [cast.root, cast.child] };
const T = Date.now();
const ROOT = toBase64(leafHash(''));

const item = (seq, kind, record) =>
  feedItemOf(cutoffOf({ kind, record, index: 10 + seq, recordedAt: iso(T) }), seq, 'pending');
const noise = await Promise.all(
  [0, 1].map(async (seq) => item(seq, 'revocation', await revoke({ id: `other-${seq}` }, cast.alice))),
);
const ending = item(2, 'revocation', await revoke(cast.root, cast.alice));

function freshness(items, after = 0, signer = ledger) {
  const tree = new Frontier();
  for (const each of items) tree.append(leafHash(canonicalJson(each)));
  const members = {
    count: items.length,
    feedRoot: toBase64(tree.root()),
    asOf: iso(T + after),
    expiresAt: iso(T + after + 30_000),
    size: 20,
    root: ROOT,
  };
  return signStatement({ type: 'freshness', ...members }, signer, new Date(T));
}

async function mirrorOf(messages, options = {}) {
  const time = { wall: T, steady: 0 };
  const mirror = new RevocationMirror({
    verifierKey: ledger.key.text,
    clocks: { wall: () => time.wall, steady: () => time.steady },
    ...options,
  });
  const send = async (...more) => {
    for (const message of more) await mirror.accept(JSON.stringify(await message));
    try {
      return mirror.check(held).status;
    } catch (error) {
      return error.reason;
    }
  };
  return { mirror, time, send, first: await send(...messages) };
}

test.each([
  ['nothing', [], 'CATCHING_UP'],
  ['items with no statement', noise, 'CATCHING_UP'],
  ['a whole feed', [...noise, freshness(noise)], 'NOT_REVOKED'],
  ['a revocation', [...noise, ending, freshness([...noise, ending])], 'REVOKED'],
  [
    'repeats, reordering and an older statement',
    [noise[1], freshness([...noise, ending]), ending, noise[0], noise[1], freshness(noise, -5)],
    'REVOKED',
  ],
  ['a dropped last item', [...noise, freshness(noise), freshness([...noise, ending], 1)], 'GAP'],
  [
    'a dropped last item, then the older statement again',
    [...noise, freshness(noise), freshness([...noise, ending], 1), freshness(noise, 2)],
    'GAP',
  ],
  ['a gap', [freshness([]), noise[1]], 'GAP'],
  [
    'a substituted item',
    [...noise, freshness(noise), { ...ending, objectRef: 'x' }, freshness([...noise, ending], 1)],
    'FORGED',
  ],
  ['an item with a member added', [noise[0], { ...noise[1], x: 1 }, freshness(noise)], 'FORGED'],
  ['an unproven revocation of the chain', [...noise, freshness(noise), ending], 'UNPROVEN_ITEM'],
  ["an impostor's statement", [freshness([]), freshness([], 1, impostor)], 'FORGED'],
  ['rubbish', [freshness([]), 'x'], 'FORGED'],
  ['a statement from the future', [freshness([], 61_000)], 'CLOCK_BEHIND'],
  [
    'two roots for one count',
    [...noise, freshness(noise), freshness([noise[0], ending], 1), freshness(noise, 2)],
    'FORKED',
  ],
])('after %s the answer is %s', async (_, messages, answer) => {
  expect((await mirrorOf(messages)).first).toBe(answer);
});

test('after a forgery it opens again on the true items and a newer statement', async () => {
  const all = [...noise, ending];
  const { send } = await mirrorOf([
    ...noise,
    freshness(noise),
    { ...ending, issuer: 'x' },
    freshness(all, 1),
  ]);
  expect(await send(ending, freshness(all, 2))).toBe('REVOKED');
});

test('freshness runs out, and neither a replay nor a clock set back renews it', async () => {
  const { time, send } = await mirrorOf([freshness([])]);
  Object.assign(time, { wall: T + 29_999, steady: 29_999 });
  expect(await send(freshness([]))).toBe('NOT_REVOKED');
  Object.assign(time, { wall: T + 30_000, steady: 30_000 });
  expect(await send(freshness([]))).toBe('STALE');
  time.wall = T;
  expect(await send(freshness([]))).toBe('STALE');
  expect(await send(freshness([], 25_000))).toBe('NOT_REVOKED');
});

test("the receiver's own maximum age applies", async () => {
  expect((await mirrorOf([freshness([], -6000)], { maxAgeMs: 5000 })).first).toBe('STALE');
});

test('the mirror settles authority itself, whatever the standing says', async () => {
  const byStranger = {
    ...item(0, 'revocation', await revoke(cast.root, party('mallory'))),
    standing: 'effective',
  };
  expect((await mirrorOf([byStranger, freshness([byStranger])])).first).toBe('NOT_REVOKED');
});

test("a check reads none of a stranger's revocations, proven or not", async () => {
  const spam = Array.from({ length: 600 }, (_, seq) => ({ ...ending, seq, issuer: `stranger ${seq % 300}` }));
  const proven = [...spam.slice(0, 300), { ...ending, seq: 300, objectRef: cast.child.id }];
  const { send } = await mirrorOf([...proven, freshness(proven), ...spam.slice(301)]);
  const reads = jest.spyOn(PackedJson.prototype, 'at');
  expect([await send(), reads.mock.calls.length]).toEqual(['REVOKED', 1]);
  reads.mockRestore();
});

test('a statement proves the items that it counts, though later ones have arrived', async () => {
  const { mirror, first, send } = await mirrorOf([...noise, ending, freshness(noise)]);
  expect([first, mirror.count]).toEqual(['UNPROVEN_ITEM', 2]);
  expect([await send(freshness([...noise, ending], 1)), mirror.count]).toEqual(['REVOKED', 3]);
});

test('a scheduled revocation takes effect with no further message, and stays', async () => {
  const scheduled = item(
    0,
    'revocation',
    await revoke(cast.child, cast.agent, { createdAt: iso(T), effectiveAt: iso(T + 1000) }),
  );
  const { time, send, first } = await mirrorOf([scheduled, freshness([scheduled])]);
  time.wall = T + 1000;
  const due = await send();
  time.wall = T;
  expect([first, due, await send()]).toEqual(['NOT_REVOKED', 'REVOKED', 'REVOKED']);
});

test('a compromised key counts on the envelope too, and half a chain is not enough', async () => {
  const stolen = item(0, 'key-change', {
    verificationMethod: cast.sub.verificationMethod,
    change: 'compromised',
    effectiveAt: iso(T),
  });
  const { mirror, first } = await mirrorOf([stolen, freshness([stolen])]);
  expect([first, mirror.check({ ...held, envelope: await act(cast.child, cast.sub) }).status]).toEqual([
    'NOT_REVOKED',
    'REVOKED',
  ]);
  expect(mirror.check({ ...held, mandates: [cast.child] }).status).toBe('UNKNOWN');
});

test("isRevoked answers through the receiver's resolvers, and rejects while closed", async () => {
  const lookUp = (type) => (id) =>
    cast.chain.find((each) => each.id === id && each.type === type) ??
    Promise.reject({ code: 'OBJECT_NOT_FOUND' });
  const { mirror, send } = await mirrorOf([], {
    resolvers: { resolveMandate: lookUp('mandate'), resolveDecision: lookUp('decision') },
  });
  await expect(mirror.isRevoked(cast.root.id, new Date())).rejects.toMatchObject({ code: 'MIRROR_CLOSED' });
  await send(...noise, ending, freshness([...noise, ending]));
  expect(
    await Promise.all([...cast.chain, { id: 'absent' }].map(({ id }) => mirror.isRevoked(id, new Date()))),
  ).toEqual([false, true, true, true]);
});

describe('a stapled status', () => {
  const about = {
    type: 'status',
    objectRef: cast.child.id,
    status: 'NOT_REVOKED',
    asOf: iso(T),
    expiresAt: iso(T + 30_000),
    size: 20,
    root: ROOT,
  };
  const chainDigest = chainDigestOf(chainAmong(cast.child.id, cast.chain));
  const check = async ({ signer = ledger, chain = held, now = T + 9999, ...more }) =>
    checkStapledStatus(
      await signStatement({ ...about, chainDigest, ...more }, signer, new Date(T)),
      await chain,
      { ...trustIn(ledger.key.text), maxAgeMs: 10_000, now },
    );
  const twin = mandate(cast.root, cast.agent, cast.sub, { id: cast.child.id }).then((child) => ({
    ...held,
    mandates: [cast.root, child],
  }));

  test('is accepted while it is young enough', async () =>
    expect((await check({})).status).toBe('NOT_REVOKED'));

  test.each([
    ['STATUS_EXPIRED', { now: T + 10_000 }],
    ['STATUS_EXPIRED', { expiresAt: iso(T + 5000) }],
    ['STATUS_FROM_FUTURE', { now: T - 61_000 }],
    ['STATUS_HISTORICAL', { at: iso(T) }],
    ['STATUS_OF_ANOTHER_CHAIN', { objectRef: cast.root.id }],
    ['STATUS_OF_ANOTHER_CHAIN', { chain: twin }],
    ['STATEMENT_KEY_UNKNOWN', { signer: impostor }],
  ])('is refused with %s (%#)', (code, change) => expect(check(change)).rejects.toMatchObject({ code }));
});

describe('what is no fault of the ledger is not blamed on it', () => {
  const future = { ...noise[1], v: 2, cause: 'erasure' };

  test('a clock that is 90 s slow is named, and the mirror opens once it is set', async () => {
    const { mirror, time, send } = await mirrorOf([]);
    time.wall -= 90_000;
    expect(await send(...noise, freshness(noise))).toBe('CLOCK_BEHIND');
    expect(() => mirror.check(held)).toThrow("this machine's clock");
    time.wall = T;
    expect(await send(freshness(noise, 1))).toBe('NOT_REVOKED');
  });

  test('a later version of statement or item is too new if the ledger signed it, and forged if not', async () => {
    const { proof, ...members } = await freshness(noise);
    const later = (signer) => signStatement({ ...members, v: 2 }, signer, new Date(T));
    const outcomes = [
      [...noise, later(ledger)],
      [...noise, later(impostor)],
      [noise[0], future, freshness([noise[0], future]), freshness([noise[0], future], 1)],
      [noise[0], future, freshness(noise)],
      [noise[0], freshness([noise[0]]), future],
    ].map(async (messages) => (await mirrorOf(messages)).first);
    expect(await Promise.all(outcomes)).toEqual([
      'FORMAT_TOO_NEW',
      'FORGED',
      'FORMAT_TOO_NEW',
      'FORGED',
      'GAP',
    ]);
  });
});

test('a closed mirror gives its advice beside the last failure', () => {
  expect(new MirrorClosed('FORMAT_TOO_NEW', new Error('no route')).message).toMatch(
    /Upgrade hacp-ledger\. Last failure: no route$/,
  );
});

import { toBase64 } from '#bytes';
import { checkStapledStatus, signRotationStep, signStatement } from '#evidence';
import { canonicalJson } from '#hacp';
import { chainAmong, chainDigestOf, cutoffOf, feedItemOf } from '#rules';
import { Frontier, leafHash } from '#tlog';
import { HOUR, iso, revoke, story } from '../../../test/support/cast.js';
import { both, memoryRotations, newSigner } from '../../../test/support/rotating-log.js';
import { RevocationMirror } from './index.js';

const [old, next, thief] = [newSigner(), newSigner(), newSigner()];
const cast = await story();
const held = { decision: cast.decision, mandates: [cast.root] };
const T = Date.now();
const root = leafHash('');
const step = (name, to, size) => signRotationStep(name, { size, root }, both(old, to), new Date(T));
const [handover, end] = [await step('handover', next, 10), await step('end', next, 12)];

const itemOf = async (seq, object) =>
  feedItemOf(
    cutoffOf({
      kind: 'revocation',
      record: await revoke(object, cast.alice),
      index: seq,
      recordedAt: iso(T),
    }),
    seq,
    'pending',
  );
const [noise, ending] = [await itemOf(0, { id: 'other' }), await itemOf(1, cast.root)];

function freshness(signer, items, { after = 0, lasts = 30_000, size = 5, rotations } = {}) {
  const tree = new Frontier();
  for (const each of items) tree.append(leafHash(canonicalJson(each)));
  const times = { asOf: iso(T + after), expiresAt: iso(T + after + lasts) };
  const feed = { count: items.length, feedRoot: toBase64(tree.root()) };
  return signStatement(
    { type: 'freshness', ...feed, ...times, size, root: toBase64(root), rotations },
    signer,
    new Date(T),
  );
}
const before = await freshness(old, [noise]);
const during = await freshness(both(old, next), [noise], { after: 1, size: 11, rotations: [handover] });
const afterEnd = (items = [noise], after = 2) =>
  freshness(next, items, { after, size: 13, rotations: [handover, end] });

function mirrorOf(pin, rotations) {
  const [time, errors] = [{ wall: T }, []];
  const clocks = { wall: () => time.wall, steady: () => time.wall };
  const mirror = new RevocationMirror({
    verifierKey: pin.key.text,
    clocks,
    rotations,
    onError: ({ code }) => errors.push(code),
  });
  const send = async (...messages) => {
    for (const message of messages) await mirror.accept(JSON.stringify(await message));
    return mirror.closure ?? mirror.check(held).status;
  };
  return { mirror, time, errors, send };
}

test('a mirror with no url stays open through a rotation, and then hears the new key', async () => {
  const { send, errors } = mirrorOf(old);
  const states = [await send(noise, before), await send(during), await send(afterEnd())];
  expect(states).toEqual(['NOT_REVOKED', 'NOT_REVOKED', 'NOT_REVOKED']);
  expect([await send(ending, afterEnd([noise, ending], 3)), errors]).toEqual(['REVOKED', []]);
});

test.each([
  ['the old pin', old, []],
  ['the old pin and its end remembered', old, [handover, end]],
  ['the new pin', next, []],
])('a replay of the whole feed opens a mirror with %s', async (_, pin, known) => {
  const { send } = mirrorOf(pin, memoryRotations(known));
  expect(await send(noise, before, ending, afterEnd([noise, ending]))).toBe('REVOKED');
});

test('an ended key can neither keep a mirror open nor close it, also after a restart', async () => {
  const store = memoryRotations();
  const { send, time, errors } = mirrorOf(old, store);
  const lies = [freshness(old, [noise], { after: 20_000 }), freshness(old, [noise], { lasts: HOUR })];
  expect([await send(noise, afterEnd(), ...lies), errors]).toEqual(['NOT_REVOKED', ['LEDGER_KEY_ENDED']]);
  time.wall += 40_000;
  expect(await send(...lies)).toBe('STALE');
  expect(await mirrorOf(old, store).send(noise, ...lies)).toBe('CATCHING_UP');
});

describe("a thief's statement that never expires, taken before the end was known,", () => {
  const lie = (items, more) => freshness(old, items, { after: 5000, lasts: 1e9, ...more });

  test('is replaced by the first true one, though that is dated earlier', async () => {
    const { send, time } = mirrorOf(old);
    expect(await send(noise, lie([noise]), afterEnd())).toBe('NOT_REVOKED');
    time.wall += 40_000;
    expect(await send()).toBe('STALE');
  });

  test('is a fork if it proved items that the ledger does not have, whatever ends it claims', async () => {
    const invented = await signRotationStep('end', { size: 1, root }, both(thief, old), new Date(T));
    const padding = await itemOf(1, { id: 'padding' });
    const { send } = mirrorOf(old);
    expect(await send(noise, padding, lie([noise, padding], { size: 99, rotations: [invented] }))).toBe(
      'NOT_REVOKED',
    );
    expect(await send(afterEnd())).toBe('FORKED');
  });

  test('runs out when the end is heard of from elsewhere', async () => {
    const { mirror, send, time } = mirrorOf(old);
    await send(noise, lie([noise]));
    await mirror.trust.follower.learn([handover, end]);
    time.wall += 61_000;
    expect(await send()).toBe('STALE');
  });

  test('is dropped if it still waits for its items', async () => {
    const { mirror, send } = mirrorOf(old);
    await send(lie([noise]));
    await mirror.trust.follower.learn([handover, end]);
    expect([await send(), await send(noise)]).toEqual(['CATCHING_UP', 'CATCHING_UP']);
  });
});

test('a late statement from just before the end was logged is no fork', async () => {
  const { mirror, send } = mirrorOf(old);
  // On a busy log, entries get in between the size that an end names and the end itself.
  const overlap = (items, size) =>
    freshness(both(old, next), items, { after: size, size, rotations: [handover] });
  expect(await send(noise, ending, overlap([noise, ending], 14))).toBe('REVOKED');
  await mirror.trust.follower.learn([handover, end]);
  expect(await send(overlap([noise], 13))).toBe('REVOKED');
});

test.each([
  ['a status', { type: 'status' }],
  ['a statement of a later version', { type: 'freshness', v: 2 }],
])('%s that is stapled cannot bring a rival handover into the store', async (_, kind) => {
  const store = memoryRotations([handover, end]);
  const { mirror, send } = mirrorOf(old, store);
  const claim = { asOf: iso(T), expiresAt: iso(T + HOUR), size: 1, root: toBase64(root) };
  const rotations = [await step('handover', thief, 10)];
  const chainDigest = chainDigestOf(chainAmong(cast.root.id, [cast.decision, cast.root]));
  const members = {
    ...kind,
    objectRef: cast.root.id,
    status: 'NOT_REVOKED',
    chainDigest,
    ...claim,
    rotations,
  };
  const stapled = await signStatement(members, old, new Date(T));
  await expect(checkStapledStatus(stapled, held, { ...mirror.trust, maxAgeMs: HOUR })).rejects.toMatchObject({
    code: 'LEDGER_KEY_ENDED',
  });
  expect([await send(noise, afterEnd()), store.steps]).toEqual(['NOT_REVOKED', [handover, end]]);
});

test('a rival handover closes a mirror for good, until its pin is replaced', async () => {
  const store = memoryRotations();
  const rival = freshness(both(old, thief), [noise], { rotations: [await step('handover', thief, 10)] });
  expect(await mirrorOf(old, store).send(noise, during, rival, afterEnd())).toBe('FORKED');
  expect(await mirrorOf(old, store).send(noise, afterEnd())).toBe('FORKED');
  expect(await mirrorOf(next, store).send(noise, afterEnd())).toBe('NOT_REVOKED');
});

test("a stapled status is checked with what a mirror has followed, and a thief's dates do not help it", async () => {
  const { mirror, send } = mirrorOf(old);
  const chainDigest = chainDigestOf(chainAmong(cast.root.id, [cast.decision, cast.root]));
  const members = { type: 'status', objectRef: cast.root.id, status: 'NOT_REVOKED', chainDigest };
  const claim = { asOf: iso(T - 1), expiresAt: iso(T + HOUR), size: 1, root: toBase64(root) };
  const check = async (signer) =>
    checkStapledStatus(await signStatement({ ...members, ...claim }, signer, new Date(T)), held, {
      ...mirror.trust,
      maxAgeMs: HOUR,
    }).then(
      ({ status }) => status,
      ({ code }) => code,
    );
  const all = () => Promise.all([old, both(old, next), next].map(check));
  expect(await all()).toEqual(['NOT_REVOKED', 'NOT_REVOKED', 'STATEMENT_KEY_UNKNOWN']);
  await send(noise, afterEnd());
  expect(await all()).toEqual(['LEDGER_KEY_ENDED', 'NOT_REVOKED', 'NOT_REVOKED']);
});

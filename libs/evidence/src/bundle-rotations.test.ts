import { readFileSync } from 'node:fs';
import { following, trustIn } from '#client';
import { leafHash } from '#tlog';
import { act, HOUR, receipt, revoke, story } from '../../../test/support/cast.js';
import { signer as a, textOf, verifyText, wholeLog } from '../../../test/support/forge.js';
import {
  both,
  memoryRotations,
  newSigner,
  RotatingLog,
  signedAgain,
} from '../../../test/support/rotating-log.js';
import { describeKey, signRotationStep } from './index.js';

const [b, c, thief] = [newSigner(), newSigner(), newSigner()];
const cast = await story();
const envelope = await act(cast.child, cast.sub);
const log = new RotatingLog().add(
  ...cast.parties,
  ...cast.chain,
  envelope,
  await receipt(envelope, cast.airline),
);
const snapshot = async () => {
  const bundle = await log.bundle();
  return { ...bundle, text: await textOf(bundle, log.signer) };
};
const before = await snapshot();
const handover = await log.handOver(b);
const during = await snapshot();
const end = await log.end();
log.add(await revoke(cast.root, cast.alice));
const after = await snapshot();
await log.handOver(c);
await log.end();
const last = await snapshot();

const pinned = (signers, known = []) =>
  following(trustIn(signers.map(({ key }) => key.text)), undefined, memoryRotations([...known]));
const check = (text, signers, { known, against, ...options } = {}) =>
  verifyText(
    text,
    {
      ...options,
      against:
        against &&
        async function* () {
          yield Buffer.from(against);
        },
    },
    pinned(signers, known),
  );
const outcome = async (...args) => (await check(...args)).error?.code ?? 'authentic';
const forged = async (bundle, by, options) => textOf(await signedAgain(bundle, by, options), by);
const short = ({ key }) => `${key.name}+${key.id}`;
const filtered = ({ lines, about }) => ({
  lines: lines.filter(({ leaf }) => leaf?.kind !== 'ledger-key'),
  about: { ...about, query: { from: '2020-01-01T00:00:00Z' } },
});

test.each([
  ['the first key', [a], ['authentic', 'authentic', 'authentic', 'authentic']],
  ['the second', [b], ['NOTE_KEY_UNKNOWN', 'authentic', 'authentic', 'authentic']],
  ['the third', [c], ['NOTE_KEY_UNKNOWN', 'NOTE_KEY_UNKNOWN', 'NOTE_KEY_UNKNOWN', 'authentic']],
  ['all three', [c, a, b], ['authentic', 'authentic', 'authentic', 'authentic']],
])('with a pin on %s, whether or not every end is known', async (_, pins, expected) => {
  for (const known of [[], log.rotations]) {
    const outcomes = [before, during, after, last].map(({ text }) => outcome(text, pins, { known }));
    expect(await Promise.all(outcomes)).toEqual(expected);
  }
});

test('the verdict says which key signed, why it is believed and what became of it', async () => {
  const words = async (...args) => describeKey((await check(...args)).summary);
  expect(await words(before.text, [a])).toBeUndefined();
  expect(await words(last.text, [a])).toBe(`signed by ${short(c)}, followed from your key ${short(a)}`);
  expect(await words(before.text, [a], { known: [handover, end] })).toBe(
    `signed by ${short(a)}, the key that you gave; it has since handed over to ${short(b)}, and ended at ${end.asOf}; if it was stolen, only a comparison with a later whole log tells this from a forgery`,
  );
  expect(await words(before.text, [c], { against: last.text })).toBe(
    `signed by ${short(a)}, which came before your key; it has since handed over to ${short(b)}, and ended at ${end.asOf}; its entries are proved to be in the log that ${short(c)} signed`,
  );
});

test('a filtered bundle needs no ledger-key entry, even when it is compared with the whole log', async () => {
  const text = await textOf(filtered(during), both(a, b));
  expect(await outcome(text, [a], { against: last.text })).toBe('authentic');
});

test('a bundle that has just come from the ledger cannot rest on an ended key', async () => {
  expect(await outcome(before.text, [a], { known: [handover, end], current: true })).toBe('LEDGER_KEY_ENDED');
});

describe('the thief of the first key', () => {
  const known = [handover, end];

  test.each([
    ['signs the log as it is after the end', () => forged(after, a), 'LEDGER_KEY_ENDED'],
    ['leaves the end out', () => forged(filtered(after), a, { rotations: [handover] }), 'LEDGER_KEY_ENDED'],
    ['backdates that', () => forged(filtered(after), a, { asOf: before.about.asOf }), 'LEDGER_KEY_ENDED'],
    [
      'passes an old log off as a later one',
      () => forged(before, a, { asOf: last.about.asOf }),
      'LEDGER_KEY_ENDED',
    ],
    ["signs under the new key's checkpoint", () => textOf(filtered(after), a), 'STATEMENT_KEY_UNKNOWN'],
    ['signs a bundle of the overlap alone', () => textOf(filtered(during), a), 'STATEMENT_KEY_UNKNOWN'],
    [
      'drops the new key from the overlap',
      () => forged(during, a, { rotations: [handover] }),
      'BUNDLE_MALFORMED',
    ],
    ['hides the handover in a whole log', () => forged(during, a), 'BUNDLE_MALFORMED'],
  ])('%s', async (_, forge, code) => {
    expect(await outcome(await forge(), [a], { known })).toBe(code);
    expect(await outcome(await forge(), [b])).not.toBe('authentic');
  });

  test('signs a rival handover, which fools only a verifier that knows no other', async () => {
    const rival = Object.assign(new RotatingLog(), { start: log.start }).add(
      ...log.items.slice(0, handover.size - 1),
    );
    await rival.handOver(thief);
    await rival.end();
    const text = await textOf(await rival.bundle(), thief);
    expect(await outcome(text, [a])).toBe('authentic');
    expect(await outcome(text, [a], { known })).toBe('ROTATION_FORKED');
    expect(await outcome(text, [a], { against: last.text })).toBe('ROTATION_FORKED');
    expect(await outcome(text, [b], { against: last.text })).toBe('ROTATION_FORKED');
    expect(await outcome(text, [b])).toBe('NOTE_KEY_UNKNOWN');
  });

  test('invents an old log, which is found out at the size of a step, or against the whole log', async () => {
    const invent = async (size) => {
      const others = await Promise.all([0, 1].map((n) => revoke({ id: `other-${n}` }, cast.alice)));
      const items = [...log.items.slice(0, size - 3), ...others];
      return textOf(await wholeLog(items, { asOf: new Date(log.start).toISOString() }));
    };
    expect(await outcome(await invent(handover.size), [a], { known })).toBe('LOG_FORKED');
    const small = await invent(handover.size - 2);
    expect((await check(small, [a], { known })).summary.rotation.endedAt).toBe(end.asOf);
    for (const pin of [a, b, c])
      expect(await outcome(small, [pin], { against: last.text })).toBe('LOG_FORKED');
    expect(await outcome(small, [b], { against: small })).toBe('NOTE_KEY_UNKNOWN');
  });

  test.each(['during', 'after'])(
    'cannot pass the true start of the log off as all that there was an hour later, %s the overlap',
    async (when) => {
      const slow = new RotatingLog().add(...cast.parties);
      const early = await slow.bundle();
      await slow.add(...cast.chain).handOver(b);
      const late = new Date(slow.start + HOUR);
      if (when === 'after') {
        const step = await signRotationStep('end', await slow.head(), slow.signer, late);
        slow.rotations.push(step);
        Object.assign(slow.add({ kind: 'ledger-key', record: step }), { signer: b });
      }
      const against = await textOf(await slow.bundle(), slow.signer);
      expect(await outcome(await forged(early, a), [b], { against })).toBe('authentic');
      expect(await outcome(await forged(early, a, { asOf: late.toISOString() }), [b], { against })).toBe(
        'BUNDLE_INCOMPLETE',
      );
    },
  );

  test('is held to the end that only the whole log shows', async () => {
    const text = await forged(filtered(after), a);
    for (const pin of [a, b])
      expect(await outcome(text, [pin], { against: last.text })).toBe('LEDGER_KEY_ENDED');
  });
});

test("the thief of the second key cannot close a bundle that has the first key's checkpoint", async () => {
  const text = await textOf({ ...before, about: { ...before.about, rotations: [handover] } }, b);
  expect(await outcome(text, [a], { known: log.rotations })).toBe('STATEMENT_KEY_UNKNOWN');
});

describe('a ledger', () => {
  test.each([
    [
      'leaves its first rotation out',
      async () => forged(filtered(last), c, { rotations: log.rotations.slice(2) }),
    ],
    ['lists its steps out of order', async () => forged(filtered(after), b, { rotations: [end, handover] })],
    ['leaves a logged end out', async () => forged(after, b, { rotations: [handover] })],
  ])('that %s is refused', async (_, forge) => {
    expect(await outcome(await forge(), [b, c])).toBe('BUNDLE_MALFORMED');
  });

  test('that claims a step which it never logged, or one of another history, is refused', async () => {
    const claim = async (head) => [await signRotationStep('handover', head, both(a, b), new Date())];
    const shorter = Object.assign(new RotatingLog(), { start: log.start }).add(...log.items.slice(0, 2));
    const unlogged = await forged(before, both(a, b), { rotations: await claim(await shorter.head()) });
    expect((await check(unlogged, [a])).error.message).toContain('that the log does not hold');
    const foreign = await forged(before, both(a, b), {
      rotations: await claim({ size: 3, root: leafHash('') }),
    });
    expect(await outcome(foreign, [a])).toBe('LOG_FORKED');
  });
});

test('a bundle of another ledger is not made good by a whole log', async () => {
  const text = await forged(before, thief);
  expect(await outcome(text, [b], { against: last.text })).toBe('NOTE_KEY_UNKNOWN');
});

test.each([
  ['before', 'verifier-key', true],
  ['before', 'new-verifier-key', false],
  ['overlap', 'verifier-key', true],
  ['overlap', 'new-verifier-key', true],
  ['bundle', 'verifier-key', true],
  ['bundle', 'new-verifier-key', true],
])('the vector %s, under %s', async (bundle, key, authentic) => {
  const read = (name) => readFileSync(`test/vectors/ledger/rotation/${name}`, 'utf8');
  const trust = following(
    trustIn(read(key)),
    undefined,
    memoryRotations(JSON.parse(read('rotations.json')).rotations),
  );
  expect(await verifyText(read(`${bundle}.ndjson`), {}, trust)).toMatchObject({ authentic });
});

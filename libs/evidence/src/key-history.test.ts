import { setImmediate } from 'node:timers/promises';
import fc from 'fast-check';
import { verifySignature as verify } from '#ed25519';
import { MAX_ROTATION_STEPS } from '#rules';
import { leafHash } from '#tlog';
import { signed } from '../../../test/support/forge.js';
import { both, memoryRotations, newSigner } from '../../../test/support/rotating-log.js';
import { KeyFollower, KeyHistory, openRotationStep, signRotationStep } from './index.js';

const [a, b, c, thief] = [newSigner(), newSigner(), newSigner(), newSigner()];
const at = (size) => new Date(Date.UTC(2030, 0, size));
const step = (name, from, to, size) =>
  signRotationStep(name, { size, root: leafHash(`${size}`) }, both(from, to), at(size));
const steps = await Promise.all([
  step('handover', a, b, 2),
  step('end', a, b, 4),
  step('handover', b, c, 6),
  step('end', b, c, 8),
]);
const from = (pins, values) => new KeyHistory(pins.map(({ key }) => key)).follow(values, verify);
const textsOf = (keys) => keys.map(({ text }) => text);
function verdict(history, { key }, claim) {
  try {
    return history.believes(key.text) ? (history.check(key, claim) ?? 'counts') : 'unknown';
  } catch (error) {
    return error.code;
  }
}

test('steps lead from the pin to the last key, in any order and with repeats', async () => {
  const shuffled = fc.shuffledSubarray([...steps, ...steps], { minLength: 8 });
  await fc.assert(
    fc.asyncProperty(shuffled, async (values) => {
      const history = await from([a], JSON.parse(JSON.stringify(values)));
      expect(textsOf(history.keys)).toEqual(textsOf([a.key, b.key, c.key]));
      expect([history.steps.length, history.fork, history.pinOf(c.key.text)]).toEqual([
        4,
        undefined,
        a.key.text,
      ]);
      expect(history.endOf(a.key.text)).toEqual(steps[1]);
    }),
    { seed: 1, numRuns: 10 },
  );
});

test.each([
  ['up to its end', { size: 4, asOf: at(4).toISOString() }, 'counts'],
  ['at a later size', { size: 5, asOf: at(1).toISOString() }, 'LEDGER_KEY_ENDED'],
  ['at a later time', { size: 1, asOf: new Date(+at(4) + 1).toISOString() }, 'LEDGER_KEY_ENDED'],
  [
    'for the present, however it is dated',
    { size: 1, asOf: at(1).toISOString(), current: true },
    'LEDGER_KEY_ENDED',
  ],
])('an ended key, %s', async (_, claim, expected) => {
  expect(verdict(await from([a], steps), a, claim)).toBe(expected);
});

test('a key counts until its end is known, or the next handover is', async () => {
  expect(verdict(await from([a], [steps[0]]), a, { current: true })).toBe('counts');
  expect(verdict(await from([a], [steps[0], steps[2]]), a, { size: 7 })).toBe('LEDGER_KEY_ENDED');
});

test('a pin ends too, and a key before every pin counts for nothing, real or invented', async () => {
  const history = await from([b], [...steps, await step('handover', thief, b, 1)]);
  expect([a, thief, b, c].map((each) => verdict(history, each, { current: true }))).toEqual([
    'unknown',
    'unknown',
    'LEDGER_KEY_ENDED',
    'counts',
  ]);
});

test('handing the log back to an ended key does not revive it', async () => {
  const history = await from([a], [...steps, await step('handover', c, a, 9), await step('end', c, a, 10)]);
  expect(verdict(history, a, { size: 11 })).toBe('LEDGER_KEY_ENDED');
});

test.each([
  ['a handover to another key', () => step('handover', a, thief, 2)],
  ['an end to another key', () => step('end', a, thief, 400)],
  ['the same handover at another size', () => step('handover', a, b, 3)],
  ['a later end', () => step('end', a, b, 5)],
])('%s is a fork, also once saved, until the pin is replaced', async (_, rival) => {
  const forked = await (await from([a], steps)).follow([await rival()], verify);
  expect(verdict(forked, c, {})).toBe('ROTATION_FORKED');
  expect(verdict(await from([a], forked.steps), a, {})).toBe('ROTATION_FORKED');
  expect(verdict(await from([b], forked.steps), c, {})).toBe('counts');
});

test('a thief who hands a key on as often as is allowed cannot keep the true steps out', async () => {
  const invented = [];
  for (let [holder, size] = [b, 10]; invented.length < MAX_ROTATION_STEPS; size += 2) {
    const to = newSigner();
    invented.push(await step('handover', holder, to, size), await step('end', holder, to, size + 1));
    holder = to;
  }
  const fooled = await from([a], [steps[0], ...invented.slice(0, -2)]);
  await expect(fooled.follow(invented, verify)).rejects.toMatchObject({ code: 'ROTATION_INVALID' });
  const corrected = await fooled.follow(steps, verify);
  for (const history of [corrected, await from([a], corrected.steps)])
    expect(verdict(history, b, {})).toBe('ROTATION_FORKED');

  const pinnedLater = await from([b], invented);
  expect(verdict(await pinnedLater.follow(steps, verify), b, {})).toBe('ROTATION_FORKED');
});

test('the old key cannot make a fork of a true step by signing it again', async () => {
  const again = await signed(steps[0], a);
  expect(again.proof).not.toEqual(steps[0].proof);
  expect((await from([a], [...steps, again])).fork).toBeUndefined();
});

test.each([
  ['has no signature of the new key', () => signed({ ...steps[0], nextProof: steps[0].proof }, a)],
  ['is signed by the new key alone', () => signed(steps[0], b)],
  ['was changed by the old key', () => signed({ ...steps[1], size: 400 }, a)],
  ['names a key that did not sign', () => signed({ ...steps[0], to: thief.key.text }, a)],
  ['leads to another log', () => step('handover', a, newSigner('other.example'), 2)],
  ['leads to the same key', () => step('handover', a, a, 2)],
  [
    'spells a key otherwise',
    () => signed({ ...steps[0], nextProof: undefined, to: ` ${b.key.text}` }, both(a, b)),
  ],
  ['is no object', () => null],
])('a step that %s is refused', async (_, make) => {
  await expect(openRotationStep(await make(), verify)).rejects.toMatchObject({ code: 'ROTATION_INVALID' });
  await expect(from([a], [await make()])).rejects.toMatchObject({ code: 'ROTATION_INVALID' });
});

test('a step of a later version is too new only if a believed key has signed it', async () => {
  const later = { ...steps[0], v: 2 };
  await expect(from([a], [await signed(later, a)])).rejects.toMatchObject({ code: 'FORMAT_TOO_NEW' });
  await expect(from([a], [await signed(later, thief)])).rejects.toMatchObject({ code: 'ROTATION_INVALID' });
});

describe('a follower', () => {
  test('joins what its stores hold, and gives each the whole', async () => {
    const [one, other] = [memoryRotations([steps[0]]), memoryRotations([steps[2]])];
    const follower = new KeyFollower([a.key], verify, { store: one });
    await follower.learn([steps[1]]);
    follower.rememberIn(other);
    expect((await follower.learn()).steps).toEqual(steps.slice(0, 3));
    expect([one.steps.length, other.steps.length]).toEqual([3, 3]);
  });

  test.each(['load', 'save'])(
    'gives no history while its store cannot %s, and loses nothing',
    async (method) => {
      const store = memoryRotations();
      const flaky = { ...store, [method]: () => Promise.reject(new Error('disk full')) };
      const follower = new KeyFollower([a.key], verify, { store: flaky });
      for (const values of [steps, []])
        await expect(follower.learn(values)).rejects.toMatchObject({ code: 'STORE_UNAVAILABLE' });
      Object.assign(flaky, store);
      await follower.learn(method === 'load' ? steps : []);
      expect(store.steps).toEqual(steps);
    },
  );

  test('does not let a caller join a request that began before it asked', async () => {
    const answers = [];
    const fetch = () => new Promise((resolve) => answers.push(resolve));
    const follower = new KeyFollower([a.key], verify, { fetch });
    const early = follower.catchUp();
    await setImmediate();
    const late = [follower.catchUp(), follower.catchUp()];
    answers[0]([]);
    expect((await early).steps).toEqual([]);
    await setImmediate();
    answers[1](steps);
    expect([(await Promise.all(late)).map((each) => each.steps), answers.length]).toEqual([
      [steps, steps],
      2,
    ]);
  });
});

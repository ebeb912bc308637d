import { applyKeyChange } from './keys.js';

const key = { verificationMethod: 'k', controller: 'c' };
// The earlier time is the later one as text.
const [EARLY, LATE] = ['2026-01-01T12:00:00+05:00', '2026-01-01T10:00:00Z'];

test.each([
  ['retired', 'retiredAt'],
  ['compromised', 'compromisedSince'],
])('a key that is %s twice keeps the earlier time, in either order', (change, member) => {
  const after = (...times) =>
    times.reduce((state, effectiveAt) => applyKeyChange(state, { change, effectiveAt }), key);
  const expected = { ...key, [member]: EARLY };
  expect([after(EARLY, LATE), after(LATE, EARLY)]).toEqual([expected, expected]);
});

test('a retirement does not hide a later compromise', () => {
  const retired = applyKeyChange(key, { change: 'retired', effectiveAt: EARLY });
  expect(applyKeyChange(retired, { change: 'compromised', effectiveAt: LATE })).toEqual({
    ...key,
    retiredAt: EARLY,
    compromisedSince: LATE,
  });
});

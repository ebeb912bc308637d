import { Clock } from './clock.js';

function machine() {
  const time = { wall: 1e12, steady: 0, sinceBoot: 500 };
  const clock = new Clock({
    wall: () => time.wall,
    steady: () => time.steady,
    sinceBoot: () => time.sinceBoot,
  });
  const advance = (ms, names = Object.keys(time)) => {
    for (const name of names) time[name] += ms;
    return clock.now() - 1e12;
  };
  return { clock, advance };
}

test.each([
  [3_600_000, 'forwards'],
  [-3_600_000, 'backwards'],
])('a jump of %i ms is named, ignored, and forgiven once it is undone', (jump, direction) => {
  const { clock, advance } = machine();
  expect(advance(1000)).toBe(1000);
  expect(advance(jump, ['wall'])).toBe(1000);
  expect(advance(1000)).toBe(2000);
  expect(() => clock.assertSound()).toThrow(`3600 s ${direction}`);
  expect(advance(-jump, ['wall'])).toBe(2000);
  expect(() => clock.assertSound()).not.toThrow();
});

test('sleep is no jump, and a small correction does not turn time back', () => {
  const { clock, advance } = machine();
  expect(advance(60_000, ['wall', 'sinceBoot'])).toBe(60_000);
  expect(advance(-200, ['wall'])).toBe(60_000);
  expect(() => clock.assertSound()).not.toThrow();
});

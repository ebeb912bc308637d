import fc from 'fast-check';
import { NonceHistory } from './nonce-history.js';

const AUDIENCES = ['https://a.example', 'https://b.example'];

const use = fc.record({
  index: fc.nat(11),
  time: fc.nat(6),
  actionDigest: fc.constantFrom('one', 'two', 'three'),
  target: fc.constantFrom(...AUDIENCES),
  leaf: fc.option(
    fc.record({
      audience: fc.subarray(AUDIENCES, { minLength: 1 }),
      constraints: fc.constantFrom({}, { maxUses: 1 }),
      notAfter: fc.nat(8).map((ms) => new Date(ms).toISOString()),
    }),
    { nil: undefined },
  ),
  isRemoved: fc.nat(5).map((n) => n === 0),
});

test('uses that are added, replaced and removed one by one are judged as if they had all come at once', () => {
  const property = fc.property(
    fc.array(use, { maxLength: 30, size: 'max' }),
    fc.subarray(AUDIENCES),
    (steps, registered) => {
      const facts = { audiencesOf: () => registered };
      const [history, uses, told] = [new NonceHistory(facts), new Map(), new Map()];
      for (const { isRemoved, ...step } of steps) {
        const next = { ...step, id: `r${step.index}`, verifier: 'shop', selected: true };
        if (isRemoved) uses.delete(step.index);
        else uses.set(step.index, next);
        const changed = isRemoved ? history.update([], [step.index]) : history.update([next]);
        for (const index of [step.index, ...changed]) told.set(index, history.replayAt(index));
      }
      const whole = new NonceHistory(facts);
      whole.update([...uses.values()]);
      const outline = (replay) => [replay?.finding.code, replay?.earlier.index];
      for (const [index, replay] of told) expect(outline(replay)).toEqual(outline(whole.replayAt(index)));
    },
  );
  fc.assert(property, { seed: 5, numRuns: 300 });
});

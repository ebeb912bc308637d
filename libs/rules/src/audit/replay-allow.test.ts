import fc from 'fast-check';
import { scopeFault, validityFault } from '#hacp';

// `replayAllow` relies on this when it skips the lenient profiles.
test('an action that the strict profile accepts is accepted by the others', () => {
  const time = fc.constantFrom('2020-01-01T00:00:00Z', '2030-01-01T00:00:00Z');
  const number = fc.constantFrom(1, '1', '2.50', '1e0', -1);
  const money = fc.record({ currency: fc.constant('USD'), value: number });
  const day = fc.constantFrom('2026-01-02T00:00:00Z', '2026-01-01T00:00:00Z/2026-01-03T00:00:00Z');
  const constraints = fc.record(
    { maxAmount: money, maxQuantity: number, allowedTargets: fc.constant(['a']), notAfter: time, day },
    { requiredKeys: [] },
  );
  const action = fc.record({
    type: fc.constant('buy'),
    target: fc.constantFrom('a', 'a/b', 'a/../b'),
    parameters: fc.record({ amount: money, quantity: number, day }),
  });
  const mandate = fc.record({
    permissions: fc.constant(['buy']),
    constraints,
    validFrom: time,
    notAfter: time,
  });
  const cases = fc.sample(fc.tuple(mandate, mandate, action, day), { seed: 1, numRuns: 1000 });
  const timing = { now: Date.parse('2026-01-02T00:00:00Z') };
  const accepted = { scope: 0, validity: 0 };
  for (const [root, leaf, action, day] of cases) {
    const envelope = { action, createdAt: '2026-01-02T00:00:00Z' };
    const decision = { intent: { type: 'buy', parameters: { day } } };
    for (const [name, faultBy] of Object.entries({
      scope: (profile) => scopeFault(decision, leaf, envelope, timing, profile),
      validity: (profile) => validityFault([root, leaf], envelope, timing, profile),
    })) {
      if (faultBy('strict')) continue;
      accepted[name]++;
      expect([faultBy('reference'), faultBy('domain')]).toEqual([undefined, undefined]);
    }
  }
  expect(Math.min(accepted.scope, accepted.validity)).toBeGreaterThan(10);
});

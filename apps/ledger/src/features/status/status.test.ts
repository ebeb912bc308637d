import { act, decide, mandate, revoke } from '../../../../../test/support/cast.js';
import { openFeatures } from '../../../../../test/support/feature.js';
import { GetStatus } from './get-status.query.js';
import { StatusModule } from './status.module.js';

const { cast, given, query } = await openFeatures(StatusModule);
const ask = (...objects) =>
  query(
    new GetStatus(
      objects.map(({ id }) => id),
      {},
    ),
  );
const statuses = async (...objects) => (await ask(...objects)).map(({ status }) => status);

test('GetStatus answers in the order asked, and a cached chain shows each later fact about it and no other', async () => {
  const sibling = await mandate(cast.root, cast.agent, cast.sub);
  await given(sibling);
  expect(await statuses(cast.child, { id: 'absent' }, sibling)).toEqual([
    'NOT_REVOKED',
    'UNKNOWN',
    'NOT_REVOKED',
  ]);

  await given(await act(cast.child, cast.sub), await revoke(cast.child, cast.airline));
  expect(await statuses(cast.child)).toEqual(['NOT_REVOKED']);

  // The revocation is no longer the last fact in the log by the time that its chain is asked about.
  await given(await revoke(sibling, cast.agent), await revoke({ id: 'other' }, cast.agent));
  expect(await statuses(cast.child)).toEqual(['NOT_REVOKED']);
  expect(await statuses(sibling, cast.child)).toEqual(['REVOKED', 'NOT_REVOKED']);

  const later = await decide(cast.alice, { id: 'later', supersedes: [cast.decision.id, 'later'] });
  await given(later);
  expect((await ask(cast.child, later)).map(({ supersededBy }) => supersededBy)).toEqual([
    ['later'],
    undefined,
  ]);
});

import { act, receipt, revoke } from '../../../../../test/support/cast.js';
import { openFeatures, OPERATOR, readerFor } from '../../../../../test/support/feature.js';
import { FindRecord } from './find-record.query.js';
import { GetChain } from './get-chain.query.js';
import { GetImpact } from './get-impact.query.js';
import { RecordsModule } from './records.module.js';
import { SearchRecords } from './search-records.query.js';

const { cast, given, query } = await openFeatures(RecordsModule);
const envelope = await act(cast.child, cast.sub);
const allow = await receipt(envelope, cast.airline);
await given(envelope, allow, await revoke(cast.child, cast.agent));

test("SearchRecords pages through what matches, within the caller's view", async () => {
  const filter = { under: cast.child.id, limit: 2 };
  const first = await query(new SearchRecords(filter, OPERATOR));
  const second = await query(new SearchRecords({ ...filter, cursor: Number(first.next) }, OPERATOR));
  expect([...first.items, ...second.items].map(({ leaf }) => leaf.kind)).toEqual([
    'mandate',
    'action-envelope',
    'receipt',
    'revocation',
  ]);
  expect(second.next).toBeNull();
  const { items } = await query(new SearchRecords({ under: cast.child.id }, readerFor(cast.airline)));
  expect(items.map(({ id }) => id)).toEqual([cast.child.id, allow.id]);
});

test('FindRecord takes an id or a digest, and a hidden record is not found', async () => {
  for (const name of [envelope.id, allow.actionDigest])
    expect((await query(new FindRecord(name, OPERATOR))).record).toEqual(envelope);
  await expect(query(new FindRecord(envelope.id, readerFor(cast.agent)))).rejects.toMatchObject({
    code: 'NOT_FOUND',
  });
});

test('GetChain gives the chain, root first, with its status', async () => {
  expect(await query(new GetChain(cast.child.id, {}, readerFor(cast.airline)))).toMatchObject({
    decision: cast.decision,
    mandates: [cast.root, cast.child],
    status: { status: 'REVOKED' },
  });
});

test('GetImpact lists what would end with a party', async () => {
  const { items } = await query(new GetImpact({ party: cast.agent.id }, OPERATOR));
  expect(items.map(({ id, status }) => [id, status])).toEqual([
    [cast.root.id, 'NOT_REVOKED'],
    [cast.child.id, 'REVOKED'],
  ]);
});

import { act, party, receipt, revoke, story } from '../../../test/support/cast.js';
import { audit } from '../../../test/support/forge.js';
import { cutoffOf } from '#rules';
import { BundleFacts } from './bundle-facts.js';

const cast = await story();
const stranger = party('stranger');
const voidRevocation = await revoke(cast.root, stranger);

test("a stranger's revocations are not among those that a chain's look-ups go through", async () => {
  const facts = new BundleFacts();
  const records = [...cast.chain, ...Array(50).fill(voidRevocation), await revoke(cast.root, cast.alice)];
  const recordedAt = new Date().toISOString();
  const entries = records.map((record, index) => ({ kind: record.type, record, index, recordedAt }));
  for (const entry of entries) facts.add(entry);
  const [lookUp, read] = [facts.cutoffsAt, []];
  facts.cutoffsAt = (...args) => (read.push(...lookUp(...args)), lookUp(...args));
  const binding = [cutoffOf(entries.at(-1))];
  expect([facts.cutoffsOf(cast.child.id), read]).toEqual([binding, binding]);
});

test("a stranger's revocation leaves an ALLOW without a finding", async () => {
  const envelope = await act(cast.child, cast.sub);
  const action = [envelope, await receipt(envelope, cast.airline)];
  const report = await audit([...cast.parties, stranger, ...cast.chain, voidRevocation, ...action]);
  expect(report).toMatchObject({ passed: true, findings: [], summary: { replayed: 1 } });
});

import { digestOf } from '#hacp';
import { act, receipt, revoke, story, usd } from '../support/cast.js';
import { serve } from '../support/ledger.js';
import { expectUsable, hashOf, signIn, textOf, visit } from './driver.js';

test('the console says what was erased, where the records would have been', async () => {
  const [ledger, cast] = await Promise.all([serve(), story()]);
  const { alice, sub, child, airline, decision } = cast;
  const envelope = await act(child, sub, { amount: usd('700') });
  await ledger.load(cast, envelope, await receipt(envelope, airline), await revoke(decision, alice));
  await ledger.client.erasures.erase({ decision: decision.id, reason: '<b>Request 4711</b>' });

  const page = await signIn(ledger);
  expect(await textOf(page, 'Recent erasures')).toMatch(/<b>Request 4711<\/b>[^]*entries\s+6/);
  await expectUsable(page, 'erasures');
  for (const [name, params] of [
    ['person', { id: alice.id }],
    ['decision', { id: decision.id }],
    ['action', { digest: digestOf(envelope) }],
  ]) {
    expect(await visit(page, hashOf(name, params), 'are erased')).toMatch(
      /6 entries.*Request 4711.*held 1 violation/,
    );
  }
});

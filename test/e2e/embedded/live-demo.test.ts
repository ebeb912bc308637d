import { readdirSync } from 'node:fs';
import { readConfirmation } from '#approvals';
import { checkInvite, InboxClient } from '#inbox';
import { ordersUnder } from '../../../apps/cli/src/live-demo/orders.js';
import { party, usd } from '../../support/cast.js';
import { BIN, launch, tempDir } from '../../support/processes.js';

test('demo --serve goes from one link to a verified bundle and a revocation, then cleans up', async () => {
  const [TMPDIR, never] = [tempDir(), tempDir()];
  const env = { TMPDIR, LEDGER_DATA_DIR: never, LEDGER_APPROVALS_DATA: never, LEDGER_TOKEN: 'wrong' };
  const demo = launch(process.execPath, [BIN, 'demo', '--serve'], { env });
  const [link, url, invite] = await demo.printed(/(http:\/\/localhost:\d+)\/inbox\/#\/invite\/(\S+)(?=\n)/);
  const { person } = await checkInvite(url, invite);
  const signer = party('alice', {}, person);
  const inbox = new InboxClient({ url, person, signer });
  await inbox.enrol({ invite, key: signer.key, label: 'test' });
  async function next(type) {
    for (let page; ;) {
      page = await inbox.list({ since: page?.version, wait: 25 });
      const item = page.items.find((each) => each.type === type);
      if (item) return inbox.item(item.id);
    }
  }

  await inbox.answer((await next('proposal')).id, { text: 'Too much.' });
  await inbox.answer((await next('question')).id, { value: 'Propose again' });
  const { id, message } = await next('proposal');
  const lowered = await inbox.change(id, readConfirmation(message), {
    constraints: { maxAmount: usd('25000.00') },
  });
  await inbox.approve(id, readConfirmation(lowered.message));
  await inbox.answer((await next('question')).id, { value: { office: 'Lisbon', days: 7 } });
  await demo.printed(/My agents/);
  const [{ decision }] = (await inbox.authority()).items;
  expect((await inbox.actions(decision.id)).items.map(({ verdict }) => verdict)).toEqual(['DENY', 'ALLOW']);
  await inbox.revoke(decision.id, 'Enough.');
  await demo.printed(/DENY \(\w+_REVOKED\)/);

  const { code, stdout, stderr } = await demo.stop('SIGINT');
  expect([code, stderr]).toEqual([0, '']);
  expect(stdout.match(/https?:\S+/g)).toEqual([link]);
  expect(stdout).toMatch(
    /rejected them: "Too much\."[^]*maxAmount to USD 25,000\.00[^]*17 laptops for USD 23,800\.00.*\n.*ALLOW[^]*USD 26,000\.00.*\n.*DENY[^]*Lisbon, within 7[^]*AUTHENTIC[^]*tied to its confirmation/,
  );
  expect([readdirSync(TMPDIR), readdirSync(never)]).toEqual([[], []]);
});

test.each([
  ['30000.00', 20, { quantity: 20, amount: usd('28000.00') }],
  ['30000.00', 3, { quantity: 3, amount: usd('4200.00') }],
  ['1399.99', 20, undefined],
  ['30000.00', 0, undefined],
])('under USD %s and %i items, the agent orders %j', (limit, maxQuantity, within) => {
  expect(ordersUnder({ constraints: { maxAmount: usd(limit), maxQuantity } }).within).toEqual(within);
});

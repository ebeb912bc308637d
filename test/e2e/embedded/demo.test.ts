import { readdirSync } from 'node:fs';
import { readConfirmation } from '#approvals';
import { checkInvite, InboxClient, readAction } from '#inbox';
import { party, usd } from '../../support/cast.js';
import { BIN, launch, tempDir } from '../../support/processes.js';
import { loadTest } from '../../support/quick.js';

/** Starts `demo --serve`, and enrols at the link that it prints. */
async function beAlice(env) {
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
  async function signFor(total) {
    const { id, message } = await next('proposal');
    const constraints = { maxTotalAmount: usd(total) };
    const changed = await inbox.change(id, readConfirmation(message), { constraints });
    await inbox.approve(id, readConfirmation(changed.message));
  }
  async function revokeAndEnd() {
    await demo.printed(/My agents/);
    const [{ decision }] = (await inbox.authority()).items;
    await inbox.revoke(decision.id, 'Enough.');
    await demo.printed(/Ctrl-C/);
    return demo.stop('SIGINT');
  }
  return { link, person, inbox, next, signFor, revokeAndEnd };
}

test('demo --serve goes from one link to an erasure, then cleans up', async () => {
  const [TMPDIR, never] = [tempDir(), tempDir()];
  const env = { TMPDIR, LEDGER_DATA_DIR: never, LEDGER_APPROVALS_DATA: never, LEDGER_TOKEN: 'wrong' };
  const { link, person, inbox, next, signFor, revokeAndEnd } = await beAlice(env);
  await inbox.answer((await next('proposal')).id, { text: 'Too much.' });
  await inbox.answer((await next('question')).id, { value: 'Propose again' });
  await signFor('25000.00');
  const review = await next('review');
  await inbox.review(review.id, readAction(review, person), 'APPROVED');
  await inbox.answer((await next('question')).id, { value: { office: 'Lisbon', days: 7 } });

  const { code, stdout, stderr } = await revokeAndEnd();
  expect([code, stderr]).toEqual([0, '']);
  expect(stdout.match(/http:\S+/g)).toEqual([link]);
  const inOrder = [
    'rejects it: "Too much."',
    'to USD 25,000.00',
    'DENY (BUDGET_EXCEEDED)',
    'USD 19,600.00 of USD 25,000.00 used',
    'ALLOW (HUMAN_APPROVED)',
    'has got 1 rush order',
    'Lisbon, within 7',
    'tied to its confirmation',
    'hears ALLOW_OVER_BUDGET',
    'sub-agent: REVOKED',
    'USD 32800.00',
    'NOT AUTHENTIC',
    'Her Decision: REVOKED',
    'old bundle: AUTHENTIC',
    'as the pin: AUTHENTIC',
  ];
  expect(stdout).toMatch(new RegExp(inOrder.map((text) => text.replace(/[.()]/g, '\\$&')).join('[^]*')));
  expect([readdirSync(TMPDIR), readdirSync(never)]).toEqual([[], []]);
});

loadTest(
  'it reaches its end too if the total leaves room for nothing, and the question is not answered as asked',
  async () => {
    const { inbox, next, signFor, revokeAndEnd } = await beAlice({ TMPDIR: tempDir() });
    await signFor('100.00');
    await inbox.answer((await next('question')).id, { text: 'Later.' });
    const { code, stdout } = await revokeAndEnd();
    expect([code, stdout.match(/BUDGET_EXCEEDED/g).length, stdout.match(/: ALLOW /)]).toEqual([0, 4, null]);
  },
);

import { copyFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { RevocationMirror } from '#client';
import { act, AUDIENCE, decide, mandate, party, receipt, usd } from '../../support/cast.js';
import { ADMIN, serve } from '../../support/ledger.js';
import { device } from '../../support/personal-keys.js';
import { atEnd, folderWithCommand, launch, tempDir } from '../../support/processes.js';
import { loadTest } from '../../support/quick.js';
import { keyFileOf } from '../../support/key-file.js';
import { holderOf } from '../../support/successor-keys.js';

// The commands of docs/on-call.md, as they are written there.

const page = readFileSync('docs/on-call.md', 'utf8');
const ledger = await serve();
const { url, verifierKey, client } = ledger;
const [cwd, PATH] = [tempDir(), `${folderWithCommand()}:${process.env.PATH}`];

/** Runs every shell block of a section. The first command that fails ends it. */
async function paste(heading, token, edit = (script) => script) {
  const section = page.split(/^## /m).find((text) => text.startsWith(heading));
  const script = [...section.matchAll(/```sh\n([^]*?)```/g)].map(([, block]) => block).join('');
  const env = { PATH, LEDGER_URL: url, LEDGER_TOKEN: token, LEDGER_VERIFIER_KEY: verifierKey };
  const { code, stdout, stderr } = await launch('bash', ['-ec', edit(script)], { cwd, env }).done;
  expect([code, code === 0 ? '' : stdout + stderr]).toEqual([0, '']);
  return stdout;
}

const token = await ledger.token(['feed']);
const mirrors = await Promise.all(
  [1, 2].map(() => new RevocationMirror({ url, token, verifierKey }).start().ready()),
);
atEnd(() => Promise.all(mirrors.map((mirror) => mirror.stop())));
const shop = party('shop', { audiences: [AUDIENCE] });
await ledger.register([shop]);

test('the runbook for a stolen agent key works as pasted, with no admin token', async () => {
  const [alice, accomplice] = [party('alice'), party('accomplice')];
  const [buyer, thief] = ['hacp-1', 'thief'].map((name) => device('did:web:acme.example:agents:buyer', name));
  const decision = await decide(alice);
  const root = await mandate(decision, alice, buyer);
  const purchase = async (under, agent, value) => {
    const envelope = await act(under, agent, { amount: usd(value) });
    await ledger.load({}, envelope, await receipt(envelope, shop));
  };
  await ledger.load({ parties: [alice, buyer, accomplice], chain: [decision, root] });
  await purchase(root, buyer, '11.00');

  const since = new Date().toISOString();
  await purchase(root, buyer, '22.00');
  await client.rotatePartyKey(buyer, holderOf(thief), { overlapSeconds: 3600 });
  const delegated = await mandate(root, thief, accomplice, { id: 'mandate_from_the_search' });
  await ledger.load({}, delegated);
  await purchase(root, thief, '33.00');
  await purchase(delegated, accomplice, '44.00');

  const onCall = (await paste('Before the first alert', ADMIN)).trim();
  const stdout = await paste('A stolen agent key', onCall, (script) =>
    script.replace(/SINCE=.*/, `SINCE=${since}`),
  );
  expect(stdout).toContain(/```text\n([^]*?)```/.exec(page)[1]);
  expect(stdout).toContain(delegated.id);
  for (const mirror of mirrors) {
    for (const key of [buyer, thief])
      expect(mirror.check({ decision, mandates: [root], envelope: await act(root, key) }).status).toBe(
        'REVOKED',
      );
    expect(mirror.check({ decision, mandates: [root, delegated] }).status).toBe('REVOKED');
    expect(mirror.check({ decision, mandates: [root] }).status).toBe('NOT_REVOKED');
  }
  const amountsIn = (file) => [...new Set(readFileSync(join(cwd, file), 'utf8').match(/\b\d\d\.00\b/g))];
  expect([amountsIn('incident.csv'), amountsIn('delegated.csv')]).toEqual([['22.00', '33.00'], ['44.00']]);
});

loadTest('so do the rotation and the offboarding', async () => {
  const bob = party('bob', {}, 'did:web:acme.example:users:bob');
  const decision = await decide(bob);
  await ledger.load({ parties: [bob] }, decision);
  copyFileSync(keyFileOf(bob), join(cwd, 'buyer.key.json'));
  expect(await paste("A party's new key", await ledger.token(['writer'], [bob.id]))).toContain(
    'sign with buyer-2.key.json',
  );
  const stdout = await paste('Someone leaves', ADMIN);
  expect(stdout).toContain(`  which ends ${decision.id}\n`);
  expect(stdout).toMatch(
    /^Revoked the party.*\n(Retired the key.*\n){2}Deleted the token[^]*^Every receiver has it/m,
  );
});

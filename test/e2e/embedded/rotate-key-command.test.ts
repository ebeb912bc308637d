import { createPublicKey, generateKeyPairSync } from 'node:crypto';
import { cpSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { keyPair } from '#key-pair';
import { finishKeyRotation, fsck, loadConfig, rotateKey, signingKeyIn } from '#ledger';
import { start } from '../../support/in-process.js';
import { serve } from '../../support/ledger.js';
import { cli, ROOT, tempDir, tempFile } from '../../support/processes.js';
import { loadTest } from '../../support/quick.js';
import { expectSignedBy, keysIn, nameOf, pemOf } from '../../support/rotation.js';

const next = keyPair();
const encrypted = next.privateKey.export({
  type: 'pkcs8',
  format: 'pem',
  cipher: 'aes-256-cbc',
  passphrase: 'sesame',
});

test.each([
  ['nothing', '', 'MALFORMED_KEY', 'it is empty'],
  ['half a key', pemOf(next).slice(0, 60), 'MALFORMED_KEY', 'cut off'],
  [
    'a public key',
    createPublicKey(next.privateKey).export({ type: 'spki', format: 'pem' }),
    'MALFORMED_KEY',
    'no private key',
  ],
  [
    'a key of another type',
    pemOf(generateKeyPairSync('ec', { namedCurve: 'P-256' })),
    'MALFORMED_KEY',
    'only Ed25519',
  ],
  ['two keys', pemOf(next, keyPair()), 'MALFORMED_KEY', 'the new one alone'],
  ['an encrypted key', encrypted, 'PASSPHRASE_NEEDED', 'LEDGER_SIGNING_KEY_PASSPHRASE'],
])('a file that holds %s is no new key', async (_, content, code, why) => {
  await expect(signingKeyIn(loadConfig({}), Buffer.from(content), 'new.pem')).rejects.toMatchObject({
    code,
    message: expect.stringMatching(`^new.pem: .*${why}`),
  });
});

test('the command takes both steps, and the ledger shows them', async () => {
  const ledger = await start({ LEDGER_DATA_DIR: tempDir() });
  const [from, to] = [ledger.verifierKey, nameOf(next, ledger)];
  const env = { LEDGER_DATA_DIR: ledger.config.dataDir, LEDGER_SIGNING_KEY_PASSPHRASE: 'sesame' };
  const { code, stdout } = await cli(['rotate-key', '--new-key', tempFile(encrypted)], { env });
  expect([code, stdout]).toEqual([0, expect.stringContaining(`  old key  ${from}\n  new key  ${to}\n`)]);
  expect((await ledger.cli(['info'])).stdout).toContain(`verifier key  ${from}\nrotating to   ${to}\n`);
  expect(JSON.parse((await cli(['rotate-key', '--finish', '--json'], { env })).stdout)).toMatchObject({
    from,
    to,
    index: 2,
  });
  expect((await ledger.cli(['info'])).stdout).toContain(`verifier key  ${to}\nformer key    ${from}\n`);
});

loadTest('slips are refused with their cause, and the banner shows an open rotation', async () => {
  const ledger = await serve({ LEDGER_DATA_DIR: tempDir() });
  const file = tempFile(pemOf(next));
  for (const [args, code, why] of [
    [[], 2, 'give --new-key FILE'],
    [['--new-key', file, '--finish'], 2, 'cannot be used with'],
    [['--new-key', `${file}.gone`], 2, 'no such file'],
    [['--new-key', file, '--data', tempDir()], 2, 'holds no ledger'],
    [['--finish'], 1, 'none to finish'],
  ]) {
    const result = await cli(['rotate-key', ...args], { env: ledger.env });
    expect(result).toMatchObject({ code, stderr: expect.stringContaining(why) });
  }
  expect(await ledger.size()).toBe(1);
  await cli(['rotate-key', '--new-key', file], { env: ledger.env });
  await (await serve(ledger.env)).printed(/rotating to +\S+\n/);
});

loadTest(
  'killed after any write, either step leaves a ledger that starts, and can be run again',
  async () => {
    const first = await start({ LEDGER_DATA_DIR: tempDir() });
    await first.close();
    const keys = [first.verifierKey, nameOf(next, first)];
    const states = [[keys[0]], keys, [keys[1]]];
    const NODE_OPTIONS = `--import ${join(ROOT, 'test/support/kill-at-write.js')}`;

    for (const [taken, args] of [['--new-key', tempFile(pemOf(next))], ['--finish']].entries()) {
      const [seen, recoveries] = [new Set(), []];
      for (let KILL_AT = 1, code = null; code === null; KILL_AT++) {
        const place = { LEDGER_DATA_DIR: tempDir() };
        cpSync(first.config.dataDir, place.LEDGER_DATA_DIR, { recursive: true });
        ({ code } = await cli(['rotate-key', ...args], { env: { ...place, NODE_OPTIONS, KILL_AT } }));
        expect([null, 0]).toContain(code);
        const ledger = await start(place);
        const steps = (await ledger.size()) - 1;
        seen.add(steps);
        await expectSignedBy(ledger, states[steps], 'urn:nothing');
        // Each waits for the killed command's lease to run out, so they run side by side.
        recoveries.push(recover(ledger, steps));
      }
      await Promise.all(recoveries);
      expect([...seen]).toEqual([taken, taken + 1]);
      if (taken === 0) await rotateKey(first.config, next);
    }

    async function recover(ledger, steps) {
      const { config } = ledger;
      if (steps < 2) await rotateKey(config, next);
      await (steps < 2
        ? finishKeyRotation(config)
        : expect(finishKeyRotation(config)).rejects.toThrow(/none to finish/));
      await expectSignedBy(ledger, states[2], 'urn:nothing');
      await ledger.close();
      expect(readdirSync(config.dataDir).filter((name) => name.startsWith('signing-key'))).toHaveLength(1);
      expect(keysIn(config.dataDir).map((key) => nameOf(key, first))).toEqual(states[2]);
      await fsck(config);
    }
  },
);

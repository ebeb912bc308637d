import { createPublicKey } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { digestOf } from '#hacp';
import { act, party, receipt, story, usd } from '../support/cast.js';
import { reservation } from '../support/extensions.js';
import { serve } from '../support/ledger.js';
import { keyFileOf } from '../support/key-file.js';
import { cli, folderWithCommand, launch, tempDir, tempFile, SHIPPED_BIN } from '../support/processes.js';
import { loadTest } from '../support/quick.js';
import { invalid, keyFiles, keys, records, vectorPath } from '../support/vectors.js';

const ledger = await serve();
const json = async (args, options) => JSON.parse((await ledger.cli([...args, '--json'], options)).stdout);

test('demo tells its story to the end', async () => {
  const { code, stdout } = await cli(['demo'], { env: { LEDGER_DATA_DIR: '/nonexistent/never-used' } });
  expect(code).toBe(0);
  expect(stdout).toMatch(/ALLOW[^]*sub-agent: REVOKED[^]*DENY[^]* {3}AUTHENTIC[^]*NOT AUTHENTIC/);
});

test('keys add refuses private keys, and takes a list of public ones', async () => {
  expect(await ledger.cli(['keys', 'add', tempFile(JSON.stringify(keyFiles))])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('PRIVATE_KEY_REFUSED'),
  });
  expect((await json(['keys', 'add', tempFile(`\ufeff${JSON.stringify(keys)}`)])).items).toHaveLength(13);
});

test("keys add takes a receiver's own keys from its hacp.json, a JWK and a PEM file", async () => {
  const [receiver, human, a, b] = ['receiver', 'human', 'a', 'b'].map((name) => party(name));
  const pem = ({ privateKey }) => createPublicKey(privateKey).export({ type: 'spki', format: 'pem' });
  const verificationMethods = [receiver, human].map((p) => ({
    id: p.verificationMethod,
    controller: p.id,
    algorithm: 'Ed25519',
    publicKeyPem: pem(p),
  }));
  const discovery = tempFile(
    JSON.stringify({
      hacpVersion: '0.1',
      verifier: receiver.id,
      audience: 'https://shop.example',
      verificationMethods,
    }),
  );
  expect((await ledger.cli(['keys', 'import', discovery])).stderr).toContain(
    `Skipped ${human.verificationMethod}`,
  );
  await ledger.cli(['keys', 'add', tempFile(pem(a)), '--key-id', a.verificationMethod, '--controller', a.id]);
  await ledger.cli([
    'keys',
    'add',
    tempFile(JSON.stringify({ ...b.key.publicKeyJwk, kid: b.verificationMethod })),
    '--controller',
    b.id,
  ]);
  await ledger.cli([
    'keys',
    'retire',
    a.verificationMethod,
    '--reason',
    'rotation',
    '--at',
    '2030-01-01T00:00:00Z',
  ]);
  expect((await json(['keys', 'list'])).items.slice(13)).toEqual([
    { ...receiver.key, audiences: ['https://shop.example'] },
    { ...a.key, retiredAt: '2030-01-01T00:00:00Z' },
    b.key,
  ]);
});

test('submit is safe to run again, in any layout', async () => {
  expect(await json(['submit', vectorPath('records.ndjson')])).toMatchObject({
    recorded: 44,
    duplicate: 0,
    rejected: 0,
  });
  const input = `\ufeff${JSON.stringify(records, null, 2).replaceAll('\n', '\r\n')}`;
  expect(await json(['submit'], { input })).toMatchObject({ recorded: 0, duplicate: 44, rejected: 0 });
});

test('submit names each refused record by line and cause, and records the rest', async () => {
  const cast = await story();
  await ledger.load(cast);
  const reply = { receipt: await receipt(await act(cast.root, cast.agent), cast.airline) };
  const file = tempFile(
    [JSON.stringify(invalid[0].record), '', '{"cut":"of', JSON.stringify(reply)].join('\r\n'),
  );
  const { code, stdout, stderr } = await ledger.cli(['submit', file]);
  expect([code, stdout]).toEqual([1, '1 record recorded, 0 already in the log, 2 refused\n']);
  expect(stderr).toMatch(new RegExp(`^${file}:1: SIGNATURE_INVALID: .*\n${file}:3: MALFORMED_JSON: .*\n$`));
  expect(await ledger.cli(['submit', tempFile('\n')])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('NO_RECORDS'),
  });
});

test('revoke exits 0 only if the revocation is effective', async () => {
  const cast = await story();
  await ledger.load(cast);
  const run = (id, who, ...more) =>
    ledger.cli(['revoke', id, '--key-file', keyFileOf(who), '--reason', 'test', ...more]);
  const size = await ledger.size();
  const dry = JSON.parse((await run(cast.root.id, cast.alice, '--dry-run', '--json')).stdout);
  expect(dry).toMatchObject({
    standing: 'effective',
    items: [{ id: cast.root.id }, { id: cast.child.id, holder: cast.sub.id }],
  });
  expect((await run(cast.root.id, cast.sub, '--dry-run')).code).toBe(1);
  expect(await ledger.size()).toBe(size);

  expect(await run(cast.root.id, cast.sub)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('NOT_AUTHORIZED_TO_REVOKE'),
  });
  expect(await run('mistyped', cast.alice)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('NOT effective'),
  });
  expect(await ledger.cli(['status', cast.child.id])).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^NOT_REVOKED/),
  });
  expect((await run(cast.root.id, cast.alice)).code).toBe(0);
  expect(await ledger.cli(['status', cast.child.id])).toMatchObject({
    code: 3,
    stdout: expect.stringMatching(/^REVOKED/),
  });
});

test('revoke --party ends the chains that its dry run lists', async () => {
  const cast = await story();
  await ledger.load(cast);
  expect((await json(['revoke', '--party', cast.agent.id, '--dry-run'])).items.map(({ id }) => id)).toEqual([
    cast.root.id,
    cast.child.id,
  ]);
  expect((await ledger.cli(['revoke', '--party', cast.agent.id, '--reason', 'taken over'])).code).toBe(0);
  expect(await Promise.all(cast.chain.map((object) => ledger.statusOf(object)))).toEqual([
    'NOT_REVOKED',
    'REVOKED',
    'REVOKED',
  ]);
});

test('export saves only a bundle that holds under the pinned key', async () => {
  const out = join(tempDir(), 'bundle.ndjson.gz');
  const otherKey = (await serve()).verifierKey;
  expect((await ledger.cli(['export', '--out', out, '--key', otherKey])).code).toBe(1);
  expect(existsSync(out)).toBe(false);
  expect(await json(['export', '--out', out, '--decision', records[0].id])).toMatchObject({ selected: 21 });
  expect((await cli(['verify', out, '--key', otherKey, '--key', ledger.verifierKey])).code).toBe(0);
});

test('tokens are created, listed and deleted', async () => {
  const { id, token } = await json(['tokens', 'create', 'airline', '--role', 'status,writer']);
  expect((await ledger.cli(['tokens', 'list'])).stdout).toMatch(new RegExp(`${id} +airline +status,writer`));
  expect((await ledger.cli(['tokens', 'list', '--token', token])).stderr).toContain('FORBIDDEN');
  expect((await ledger.cli(['tokens', 'delete', id])).code).toBe(0);
  expect((await ledger.cli(['tokens', 'create', 'x', '--role', 'boss'])).code).toBe(2);
});

test('text from a record cannot steer the terminal', async () => {
  expect((await ledger.cli(['status', 'x\u001b[2J\nNOT_REVOKED'])).stdout).toMatch(
    /^UNKNOWN +x\\u001b\[2J\\u000aNOT_REVOKED[^\n]*\n$/,
  );
});

/** Pastes the first shell block under a heading, beside a new ledger. Gives what it printed. */
async function paste(text, heading) {
  const [, script] = /```sh\n([^]*?)```/.exec(text.slice(text.indexOf(heading)));
  const cwd = tempDir();
  const own = await serve({ LEDGER_DATA_DIR: join(cwd, 'ledger-data'), LEDGER_ADMIN_TOKEN: '' }, SHIPPED_BIN);
  const env = { LEDGER_URL: own.url, PATH: `${folderWithCommand()}:${process.env.PATH}` };
  const { stdout, stderr } = await launch('bash', ['-c', script], { cwd, env }).done;
  expect(stderr).toBe('');
  return stdout;
}

test('the first steps work as pasted', async () => {
  const stdout = await paste(readFileSync('docs/first-steps.md', 'utf8'), '# First steps');
  expect(stdout).toMatch(/^NOT_REVOKED[^]*^REVOKED[^]*^AUTHENTIC/m);
});

loadTest('the example of a total works as pasted', async () => {
  const page = readFileSync('docs/budgets.md', 'utf8');
  const stdout = await paste(page, '## Try it');
  expect(stdout.match(/^\d{3}$/gm)).toEqual(['201', '409', '201']);
  expect(stdout).toContain(/```text\n([^]*?)```/.exec(page)[1]);
});

test('sign completes an outcome and a review from their Receipt, submit logs them, and usage shows the sums', async () => {
  const cast = await story({ constraints: { maxTotalAmount: usd('30000'), maxUses: 2 } });
  await ledger.load(cast);
  const envelope = await act(cast.child, cast.sub);
  await ledger.client.reserve(envelope, await reservation(envelope, cast.airline));
  const asked = await receipt(envelope, cast.airline, { verdict: 'REVIEW' });
  const sign = (signer, draft, about) =>
    cli(['sign', '--key-file', keyFileOf(signer), '--about', tempFile(JSON.stringify(about))], {
      input: JSON.stringify(draft),
    });

  const [ending, answer, slip, misspelt] = await Promise.all([
    sign(cast.airline, { type: 'outcome', result: 'SUCCEEDED', amount: usd('75.50') }, envelope),
    sign(cast.alice, { type: 'review', answer: 'APPROVED' }, { receipt: asked }),
    sign(cast.alice, { type: 'review', answer: 'APPROVED' }, envelope),
    sign(cast.airline, { type: 'outcome', result: 'SUCCEEDED', ammount: usd('75.50') }, envelope),
  ]);
  expect(slip).toMatchObject({ code: 2, stderr: expect.stringContaining('verdict is REVIEW') });
  expect(misspelt).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining('ammount') });
  expect(await json(['submit'], { input: ending.stdout + answer.stdout })).toMatchObject({ recorded: 2 });
  expect(await ledger.client.reviews(asked.actionDigest)).toMatchObject([{ receiptDigest: digestOf(asked) }]);

  const [text, value] = await Promise.all([
    ledger.cli(['usage', cast.root.id]),
    json(['usage', cast.root.id]),
  ]);
  expect(text.stdout).toBe(
    'Amount   USD 75.50 of USD 30,000.00 used, USD 29,924.50 left\nActions  1 of 2 used, 1 left\n',
  );
  expect(value.left).toEqual({ amount: usd('29924.50'), uses: 1 });
});

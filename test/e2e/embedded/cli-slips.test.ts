import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { join } from 'node:path';
import { base58 } from '@scure/base';
import { describeLedger, LedgerClient } from '#client';
import { party, story } from '../../support/cast.js';
import { ask } from '../../support/coop.js';
import { LEDGER, signer, textOf, wholeLog } from '../../support/forge.js';
import { ADMIN, serve } from '../../support/ledger.js';
import { atEnd, cli, launch, tempDir, tempFile } from '../../support/processes.js';

const ledger = await serve();
const cast = await story();
await ledger.load(cast);
const jsonFile = (value) => tempFile(JSON.stringify(value));
const idsAdded = async (content, ...flags) => {
  const { stdout, stderr } = await ledger.cli(['keys', 'add', jsonFile(content), '--json', ...flags]);
  return [JSON.parse(stdout).items?.map(({ verificationMethod }) => verificationMethod), stderr];
};
/** A server in front of a ledger. It passes a request on, unless `answer` gives a status or a JSON body for it. */
async function relay({ url }, answer) {
  const server = createServer((incoming, response) => {
    const own = answer(incoming);
    if (typeof own === 'number') return response.writeHead(own).end();
    if (own) return response.end(JSON.stringify(own));
    const { method, headers } = incoming;
    incoming.pipe(
      request(url + incoming.url, { method, headers }, (got) =>
        got.pipe(response.writeHead(got.statusCode, got.headers)),
      ),
    );
  }).listen(0, '127.0.0.1');
  atEnd(() => server.close());
  await once(server, 'listening');
  return `http://127.0.0.1:${server.address().port}`;
}
const newJwk = (type, kid, options) => ({
  ...generateKeyPairSync(type, options).publicKey.export({ format: 'jwk' }),
  kid,
});

test('a JWK set gives its Ed25519 key, even if another party has that kid, and its other keys are named', async () => {
  for (const [owner, id] of [
    ['did:web:a.example', '2026-01'],
    ['did:web:b.example', 'did:web:b.example#2026-01'],
  ]) {
    const keys = [
      newJwk('ec', 'login', { namedCurve: 'P-256' }),
      newJwk('ed25519', '2026-01'),
      newJwk('x25519', 'mail'),
    ];
    expect(await idsAdded({ keys }, '--controller', owner)).toEqual([
      [id],
      expect.stringMatching(/"login" \(P-256\)[^]*"mail" \(X25519\)/),
    ]);
  }
  expect(await idsAdded({ keys: [newJwk('x25519', 'mail')] }, '--controller', 'x')).toEqual([
    undefined,
    expect.stringContaining('no key to take'),
  ]);
});

test('a lone JWK keeps its bare kid, unless another party has that', async () => {
  expect(await idsAdded(newJwk('ed25519', 'k1'), '--controller', 'did:web:a.example')).toEqual([['k1'], '']);
  expect(await idsAdded(newJwk('ed25519', 'k1'), '--controller', 'did:web:b.example')).toEqual([
    ['did:web:b.example#k1'],
    expect.stringContaining('--key-id'),
  ]);
  expect(await idsAdded(newJwk('ed25519', 'k1'), '--controller', 'did:web:a.example')).toEqual([
    undefined,
    expect.stringContaining('KEY_CONFLICT'),
  ]);
});

test("a DID document gives its subject's own keys", async () => {
  const [{ id, key }, other] = [party('did'), party('other')];
  const multibase = `z${base58.encode(Uint8Array.of(0xed, 1, ...Buffer.from(key.publicKeyJwk.x, 'base64url')))}`;
  const verificationMethod = [
    { id: '#a', controller: id, type: 'Multikey', publicKeyMultibase: multibase },
    { id: `${id}#b`, controller: id, type: 'JsonWebKey', publicKeyJwk: newJwk('ed25519') },
    { id: other.verificationMethod, controller: other.id, publicKeyJwk: other.key.publicKeyJwk },
  ];
  expect(await idsAdded({ id, verificationMethod })).toEqual([
    [`${id}#a`, `${id}#b`],
    expect.stringContaining(other.id),
  ]);
  expect((await ledger.client.key(`${id}#a`)).publicKeyJwk).toEqual(key.publicKeyJwk);
});

test("a file that names its key's owner is not registered for another by a slip", async () => {
  const { key } = party('named');
  expect(await idsAdded(key, '--controller', 'typo')).toEqual([
    undefined,
    expect.stringContaining('--key-id'),
  ]);
  const taken = { ...party('taken').key, verificationMethod: cast.alice.verificationMethod };
  expect((await idsAdded({ keys: [key, taken] }))[1]).toContain(`${key.verificationMethod} was registered`);
  expect((await idsAdded({ ...newJwk('ed25519', 'e'), use: 'enc' }, '--controller', 'x'))[1]).toContain(
    'not a signing key',
  );
});

test('verify takes a saved key list to trust, and keeps its exit code when its reader stops early', async () => {
  const [bundle, keys] = [await ledger.bundle(), (await ledger.cli(['keys', 'list', '--json'])).stdout].map(
    (text) => tempFile(text),
  );
  const script = 'node apps/cli/bin/hacp-ledger.js verify "$@" | true; exit ${PIPESTATUS[0]}';
  const args = ['-c', script, 'bash', bundle, '--key', ledger.verifierKey, '--trust', keys];
  expect(await launch('bash', args).done).toMatchObject({ code: 0, stderr: '' });
});

test('sign refuses an inferred value until it is confirmed', async () => {
  const { key, privateKey } = cast.alice;
  const args = [
    'sign',
    '--key-file',
    jsonFile({ ...key, privateKeyJwk: privateKey.export({ format: 'jwk' }) }),
  ];
  const fieldSources = ['/constraints/a', '/constraints/b'].map((path) => ({ path, basis: 'INFERRED' }));
  const input = JSON.stringify({ type: 'decision', intent: { type: 'a', statement: '' }, fieldSources });
  const sign = (...paths) => cli([...args, ...paths.flatMap((path) => ['--confirm', path])], { input });
  expect((await sign('/typo')).code).toBe(2);
  expect(await sign('/constraints/a')).toMatchObject({
    code: 1,
    stdout: '',
    stderr: expect.stringMatching(/confirmed: \/constraints\/b\..*--confirm/),
  });
  expect(
    (await ledger.post(JSON.parse((await sign('/constraints/a', '/constraints/b')).stdout))).status,
  ).toBe(201);
});

test('revoking a party that the log has never seen gives a warning, each time', async () => {
  const revoke = async (id, ...flags) =>
    (await ledger.cli(['revoke', '--party', id, '--reason', 'x', ...flags])).stderr;
  for (const flags of [['--dry-run'], [], []])
    expect(await revoke(`${cast.sub.id}x`, ...flags)).toContain('has never seen');
  expect(await revoke(cast.sub.id)).toBe('');
});

test('a party is revoked even while searches are refused', async () => {
  const front = await relay(ledger, ({ method }) => (method === 'GET' ? 403 : undefined));
  const args = [
    'revoke',
    '--party',
    cast.agent.id,
    '--reason',
    'x',
    '--url',
    front,
    '--key',
    ledger.verifierKey,
  ];
  expect(await ledger.cli(args)).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('could not check'),
  });
  expect(await ledger.statusOf(cast.root)).toBe('REVOKED');
});

test('with a ledger that does not know pathId, an id with a slash stays in the path', async () => {
  const { features, ...info } = await describeLedger({ url: ledger.url });
  const asked = [];
  const url = await relay(ledger, (request) =>
    request.url.includes('well-known') ? info : void asked.push(request.url),
  );
  await new LedgerClient({ url, token: ADMIN, verifierKey: ledger.verifierKey }).recordCoop(
    'team/42',
    ask('q'),
  );
  expect([features, asked]).toEqual([expect.arrayContaining(['pathId']), ['/v1/coop/team%2F42/entries']]);
});

test('an option that takes one value refuses a second, and a date means its midnight in UTC', async () => {
  const run = (...args) =>
    ledger.cli(['export', '--out', join(tempDir(), 'bundle'), '--json', ...args], {
      env: { TZ: 'Asia/Tokyo' },
    });
  expect(await run('--decision', 'a', '--decision', 'b')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('--decision takes one value'),
  });
  expect(JSON.parse((await run('--from', '2026-10-01')).stdout).query.from).toBe('2026-10-01T00:00:00Z');
  expect((await run('--from', '2026-10-01', '--to', '2026-10-01')).stderr).toContain('nothing is selected');
  expect((await run('--from', '2026-02-30')).code).toBe(2);
  expect((await run('--token', 'secret-1', '--token', 'secret-2')).stderr).not.toContain('secret');
});

describe('a bundle that cannot be judged', () => {
  const verify = (content) => cli(['verify', tempFile(content), '--key', signer.key.text]);

  test('exits 4 if a later release made it, and 1 if it was saved as UTF-16; neither is called false', async () => {
    const results = [
      await verify(await textOf(await wholeLog([{ ...LEDGER, kind: 'later-kind' }]))),
      await verify(Buffer.from(`\ufeff${await textOf(await wholeLog([]))}`, 'utf16le')),
    ];
    expect(results).toMatchObject([
      { code: 4, stdout: expect.stringMatching(/^NOT CHECKED: .*upgrade hacp-ledger/) },
      { code: 1, stdout: expect.stringMatching(/^NOT CHECKED: .*UTF-8/) },
    ]);
  });

  test('is not saved if it answers another query than was asked', async () => {
    const honest = await wholeLog([]);
    const text = await textOf({ ...honest, about: { ...honest.about, query: { kind: 'key' } } });
    const liar = createServer((_, response) => response.end(text)).listen(0, '127.0.0.1');
    atEnd(() => liar.close());
    await once(liar, 'listening');
    const args = [
      '--url',
      `http://127.0.0.1:${liar.address().port}`,
      '--token',
      'x',
      '--key',
      signer.key.text,
    ];
    expect(await cli(['export', '--out', join(tempDir(), 'bundle'), ...args])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('another query'),
    });
  });
});

test("the container's health check follows the port", async () => {
  const check = async (LEDGER_PORT) =>
    (
      await launch(process.execPath, ['infra/healthcheck.js'], {
        env: { LEDGER_PORT, LEDGER_HOST: '0.0.0.0' },
      }).done
    ).code;
  const { port } = new URL(ledger.url);
  expect(await check(port)).toBe(0);
  await ledger.stop();
  expect(await check(port)).toBe(1);
});

import { randomBytes } from 'node:crypto';
import { openEndpoint } from '../../../../../test/support/endpoint.js';
import { loadConfig } from '../config.js';
import { StateCipher, wrap } from './index.js';

test.each([
  [
    'vault://vault.example/ledger',
    { host: 'vault.example:8200', mount: 'transit', key: 'ledger', tls: true },
  ],
  ['vault://vault.example:443/a/b/k.1/', { host: 'vault.example:443', mount: 'a/b', key: 'k.1', tls: true }],
  ['vault://127.0.0.1.example/k', { tls: true }],
  ['vault+http://vault.example/k', { tls: false }],
  ['vault://localhost/k', { tls: undefined }],
  ['vault+https://[::1]:1/k', { host: '[::1]:1', tls: true }],
])('LEDGER_KMS=%s', (LEDGER_KMS, address) => expect(loadConfig({ LEDGER_KMS }).kms).toMatchObject(address));

test.each([
  'https://v/k',
  'vault://v',
  'vault://v/',
  'vault://SECRET@v/k',
  'vault://v/k?token=SECRET',
  'vault://v/../k',
  'vault://v:99999/k',
])('LEDGER_KMS=%s is refused, and not quoted', (LEDGER_KMS) =>
  expect(() => loadConfig({ LEDGER_KMS })).toThrow(
    /^LEDGER_KMS: expected vault:\/\/HOST\S+, with no login or query$/,
  ),
);

test("Vault's variables do not matter to a ledger without LEDGER_KMS", () => {
  expect(() => loadConfig({ VAULT_CACERT: 'absent.pem', VAULT_TOKEN: ' ' })).not.toThrow();
});

// Namespaces and redirects need an edition or a cluster that the tests' real Vault is not.
test.each([
  [307, '', 'redirects to another node'],
  [200, '<html>', 'answered 200, and not as Transit does'],
  [200, JSON.stringify({ data: { plaintext: 'AAAA', ciphertext: 'vault:v1:A' } }), 'not as Transit does'],
  [500, JSON.stringify({ errors: ['one\n\ttwo'] }), 'answered 500: one two'],
])('the answer %i %s is no key, and the request names the namespace', async (status, body, cause) => {
  const server = await openEndpoint(
    (_, response) => void response.writeHead(status, { location: '/other' }).end(body),
  );
  const config = loadConfig({
    LEDGER_KMS: `vault://127.0.0.1:${server.port}/k`,
    VAULT_TOKEN: 't',
    VAULT_NAMESPACE: 'a/b',
  });
  await expect(wrap(config, 'data key', randomBytes(32))).rejects.toThrow(cause);
  expect(server.requests).toMatchObject([
    { url: '/v1/transit/datakey/plaintext/k', headers: { 'x-vault-token': 't', 'x-vault-namespace': 'a/b' } },
  ]);
});

test('a stored secret opens only in its own row, under its own data key', () => {
  const [cipher, other, none] = [
    new StateCipher(randomBytes(32)),
    new StateCipher(randomBytes(32)),
    new StateCipher(),
  ];
  const row = { session: 'a', secret: randomBytes(32) };
  const stored = cipher.wrapSession(row);
  expect(cipher.unwrapSession(stored)).toEqual(row);
  const settings = cipher.wrapSettings('a', '{}');
  expect(cipher.unwrapSettings('a', settings)).toBe('{}');

  for (const open of [
    () => cipher.unwrapSession({ ...stored, session: 'wrapped:b' }),
    () => cipher.unwrapSession(row),
    () => other.unwrapSession(stored),
    () => cipher.unwrapSettings('b', settings),
    () => cipher.unwrapSettings('a', '{}'),
  ])
    expect(open).toThrow('cannot be unwrapped');
  for (const open of [() => none.unwrapSession(stored), () => none.unwrapSettings('a', settings)])
    expect(open).toThrow('restart this replica with LEDGER_KMS');
});

import { randomUUID } from 'node:crypto';
import { freePort } from './free-port.js';
import { required } from './postgres.js';
import { launch, tempFile } from './processes.js';

/** The policy of docs/secrets.md. */
export const policyFor = (key, mount = 'transit', operations = ['datakey/plaintext', 'decrypt']) =>
  operations.map((name) => `path "${mount}/${name}/${key}" { capabilities = ["update"] }`).join('\n');

/** A real Vault's operator: by default that of the one which infra/services.sh runs. */
export function vaultAt(port = required('TEST_VAULT_PORT'), root = required('TEST_VAULT_TOKEN')) {
  async function call(path, body = {}, method = 'POST') {
    const response = await fetch(`http://127.0.0.1:${port}/v1/${path}`, {
      method,
      headers: { 'x-vault-token': root },
      body: method === 'POST' ? JSON.stringify(body) : undefined,
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`${path}: ${text}`);
    return text && JSON.parse(text);
  }

  async function token(policy) {
    const name = randomUUID();
    await call(`sys/policies/acl/${name}`, { policy });
    return (await call('auth/token/create', { policies: [name], no_default_policy: true })).auth.client_token;
  }

  /** A new Transit key, and the settings of a ledger that uses it with the least policy. */
  async function newKey(mount = 'transit') {
    await call(`sys/mounts/${mount}`, { type: 'transit' }).catch((error) => {
      if (!/already in use/.test(error.message)) throw error;
    });
    const name = `ledger-${randomUUID()}`;
    await call(`${mount}/keys/${name}`);
    const env = {
      LEDGER_KMS: `vault://127.0.0.1:${port}/${mount === 'transit' ? '' : `${mount}/`}${name}`,
      VAULT_TOKEN: await token(policyFor(name, mount)),
    };
    return { name, path: `${mount}/keys/${name}`, env };
  }

  return { port, root, call, token, newKey };
}

/** A Vault for one test, which may seal or stop it. */
export async function ownVault() {
  const [port, root] = [await freePort(), randomUUID()];
  const flags = [
    '-dev-no-store-token',
    `-dev-root-token-id=${root}`,
    `-dev-listen-address=127.0.0.1:${port}`,
  ];
  const config = tempFile('disable_clustering = true', 'vault.hcl');
  const server = launch(required('TEST_VAULT_BIN'), ['server', '-dev', `-config=${config}`, ...flags]);
  await server.printed(/Root Token/);
  return { ...vaultAt(port, root), stop: () => server.stop('SIGKILL') };
}

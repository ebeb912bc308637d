import { createHash, generateKeyPairSync, randomBytes, sign } from 'node:crypto';
import { existsSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePort, launch, newFolder, run } from './harness.js';

const MODULE = 'github.com/sigstore/rekor-tiles/v2/cmd/rekor-server/posix@v2.3.0';
const GOBIN = resolve('.services/rekor');

/** Rekor v2 on its POSIX back end, with the shortest checkpoint interval that it accepts. */
export async function startRekor(batchAge) {
  if (!existsSync(GOBIN)) await run('go', ['install', MODULE], { env: { ...process.env, GOBIN } });
  const folder = newFolder();
  const key = join(folder, 'key.pem');
  writeFileSync(key, generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' }));
  const flags = {
    hostname: 'rekor.bench',
    'storage-dir': join(folder, 'log'),
    'signer-filepath': key,
    'checkpoint-interval': '100ms',
    'batch-max-age': batchAge,
    'log-level': 'error',
    'http-port': await freePort(),
    'grpc-port': await freePort(),
    'http-metrics-port': await freePort(),
  };
  const args = ['serve', ...Object.entries(flags).map(([name, value]) => `--${name}=${value}`)];
  const { child, stop } = launch(join(GOBIN, 'posix'), args, { stdio: 'ignore' });
  const url = `http://127.0.0.1:${flags['http-port']}`;
  while (!(await fetch(`${url}/healthz`).catch(() => undefined))?.ok) {
    if (child.exitCode !== null) throw new Error('Rekor did not start');
    await sleep(50);
  }
  return { url: `${url}/api/v2/log/entries`, stop };
}

/** A file of distinct entries, each signed with ECDSA P-256. */
export function rekorEntries(count) {
  const { privateKey, publicKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const rawBytes = publicKey.export({ type: 'spki', format: 'der' }).toString('base64');
  const verifier = { publicKey: { rawBytes }, keyDetails: 'PKIX_ECDSA_P256_SHA_256' };
  const lines = Array.from({ length: count }, () => {
    const artifact = randomBytes(32);
    const digest = createHash('sha256').update(artifact).digest('base64');
    const content = sign('sha256', artifact, privateKey).toString('base64');
    return JSON.stringify({ hashedRekordRequestV002: { digest, signature: { content, verifier } } });
  });
  const file = join(newFolder(), 'entries.ndjson');
  writeFileSync(file, lines.join('\n'));
  return file;
}

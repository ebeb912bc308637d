import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { toBase64Url, utf8 } from '#bytes';
import { keyPair } from '#key-pair';
import { launch, newFolder, run } from './harness.js';

const BINARY = resolve('.services/tessera/server');
const signer = keyPair();

export const buildTessera = () => run('go', ['build', '-o', BINARY, '.'], { cwd: 'bench/tessera' });

/** Starts the server in `bench/tessera` on a new log. `tuning` holds its flags. */
export async function startTessera(tuning) {
  const flags = { folder: newFolder(), 'public-key': toBase64Url(signer.publicKey), ...tuning };
  const args = Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
  const { child, exited, stop } = launch(BINARY, args, { stdio: ['ignore', 'pipe', 'ignore'] });
  const [output] = await Promise.race([once(child.stdout, 'data'), exited]);
  const [url] = /http:\S+/.exec(output) ?? [];
  if (!url) throw new Error(`Tessera did not start: run ${BINARY} ${args.join(' ')} to see why`);
  return { url: `${url}/add`, stop };
}

/** A file of the same records as in `files`, each behind the signature that the server checks. */
export function tesseraEntries(files) {
  const records = files.flatMap((file) => readFileSync(file, 'utf8').trimEnd().split('\n'));
  const file = join(newFolder(), 'entries');
  writeFileSync(file, records.map((json) => `${toBase64Url(signer.sign(utf8(json)))} ${json}`).join('\n'));
  return file;
}

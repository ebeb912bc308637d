import { execFile } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';

const output = async (command, args) =>
  (await promisify(execFile)(command, args, { encoding: 'buffer', maxBuffer: 2 ** 30 })).stdout;

/** Every byte of a folder's files, write-ahead logs included, and of a dump of the database if there is one. */
export async function storedBytes(folder, databaseUrl) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));
  // Another process reads them, since closing a file here would drop this process's SQLite locks on it.
  const parts = [files.length > 0 ? await output('cat', files) : Buffer.alloc(0)];
  if (databaseUrl) parts.push(await output(join(process.env.TEST_POSTGRES_BIN, 'pg_dump'), [databaseUrl]));
  return Buffer.concat(parts);
}

/** Those of the texts or byte strings that are stored, plainly or in a dump's hex. */
export async function tracesIn(folder, databaseUrl, needles) {
  const bytes = await storedBytes(folder, databaseUrl);
  return needles.filter(
    (needle) => bytes.includes(needle) || bytes.includes(Buffer.from(needle).toString('hex')),
  );
}

import { randomBytes } from 'node:crypto';
import {
  chownSync,
  closeSync,
  existsSync,
  fsyncSync,
  linkSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';

/** What `writeDraft` adds to a file's name. A crash can leave such a file behind. */
export const DRAFT_SUFFIX = /\.[0-9a-f]{12}$/;

export const filesIn = (folder: string, isWanted: (name: string) => boolean): string[] =>
  (existsSync(folder) ? readdirSync(folder) : []).filter(isWanted).map((name) => join(folder, name));

/** Gives nothing if there is no such file, as when another process has just removed it. */
export function readIfPresent(file: string): Buffer | undefined {
  try {
    return readFileSync(file);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw error;
  }
}

/** The file appears whole or not at all, and of two processes that race to make it, the first wins. */
export function createFile(file: string, content: string | Uint8Array): void {
  if (existsSync(file)) return;
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  const draft = writeDraft(file, content);
  try {
    linkSync(draft, file);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
  } finally {
    rmSync(draft, { force: true });
  }
  flushFolder(dirname(file));
}

/** After a crash the file has either the old content or the new. A symbolic link is followed, or the old would stay. */
export function replaceFile(path: string, content: Uint8Array): void {
  const file = realpathSync(path);
  const { uid, gid } = statSync(file);
  const draft = writeDraft(file, content);
  // The ledger's user must still be able to read a file that root has replaced.
  if (process.getuid?.() === 0) chownSync(draft, uid, gid);
  renameSync(draft, file);
  flushFolder(dirname(file));
}

export function removeFile(file: string): void {
  rmSync(file, { force: true });
  flushFolder(dirname(file));
}

function writeDraft(file: string, content: string | Uint8Array): string {
  const draft = `${file}.${randomBytes(6).toString('hex')}`;
  writeFileSync(draft, content, { mode: 0o600, flush: true });
  return draft;
}

function flushFolder(folder: string): void {
  if (process.platform === 'win32') return;
  const descriptor = openSync(folder, 'r');
  fsyncSync(descriptor);
  closeSync(descriptor);
}

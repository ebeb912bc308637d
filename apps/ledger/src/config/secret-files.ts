import { randomBytes } from 'node:crypto';
import {
  closeSync,
  existsSync,
  fsyncSync,
  linkSync,
  mkdirSync,
  openSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { dirname } from 'node:path';

/** The file appears whole or not at all, and of two processes that race to make it, the first wins. */
export function createFile(file: string, text: string): void {
  if (existsSync(file)) return;
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  const draft = `${file}.${randomBytes(6).toString('hex')}`;
  writeFileSync(draft, text, { mode: 0o600, flush: true });
  try {
    linkSync(draft, file);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
  } finally {
    rmSync(draft);
  }
  flushFolder(dirname(file));
}

export function readOrCreate(file: string, make: () => string): string {
  if (!existsSync(file)) createFile(file, make());
  return readFileSync(file, 'utf8');
}

export function moveFile(from: string, to: string): void {
  renameSync(from, to);
  flushFolder(dirname(to));
}

export function removeFile(file: string): void {
  rmSync(file, { force: true });
  flushFolder(dirname(file));
}

function flushFolder(folder: string): void {
  if (process.platform === 'win32') return;
  const descriptor = openSync(folder, 'r');
  fsyncSync(descriptor);
  closeSync(descriptor);
}

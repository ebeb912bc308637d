import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { BIN, ROOT } from './program-paths.js';

export { BIN, ROOT, SHIPPED_BIN } from './program-paths.js';

const cleanUps = [];
export const atEnd = (cleanUp) => cleanUps.push(cleanUp);
afterAll(async () => {
  for (const cleanUp of cleanUps.reverse()) await cleanUp();
});

export function tempDir() {
  const dir = mkdtempSync(join(tmpdir(), 'hacp-ledger-test-'));
  atEnd(() => rmSync(dir, { recursive: true, force: true }));
  return dir;
}

export function tempFile(content, name = 'file') {
  const file = join(tempDir(), name);
  writeFileSync(file, content);
  return file;
}

/** Starts a program, which is killed when the test file ends. A developer's own LEDGER_* variables are kept from it. */
export function launch(command, args, { env = {}, cwd = ROOT, input = '' } = {}) {
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('LEDGER_'));
  const child = spawn(command, args, { cwd, env: { ...Object.fromEntries(inherited), ...env } });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'])
    child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
  child.stdin.on('error', () => undefined).end(input);
  const done = once(child, 'close').then(([code]) => ({ code, ...output }));
  const stop = (signal = 'SIGTERM') => (child.kill(signal), done);
  atEnd(() => stop('SIGKILL'));

  /** Waits for the program to print something. */
  const printed = (pattern) =>
    new Promise((resolve, reject) => {
      const look = () => {
        const match = pattern.exec(output.stdout) ?? pattern.exec(output.stderr);
        if (!match) return;
        for (const stream of [child.stdout, child.stderr]) stream.off('data', look);
        resolve(match);
      };
      for (const stream of [child.stdout, child.stderr]) stream.on('data', look);
      done.then(({ code, stderr }) => reject(new Error(`exit ${code}: ${stderr}`)));
      look();
    });
  return { pid: child.pid, output, done, stop, printed };
}

/** A new folder that holds the command `hacp-ledger`. Put it on the path to paste a manual's lines. */
export function folderWithCommand() {
  const folder = tempDir();
  const script = `#!/bin/sh\nexec '${process.execPath}' '${BIN}' "$@"`;
  writeFileSync(join(folder, 'hacp-ledger'), script, { mode: 0o755 });
  return folder;
}

export const cli = (args, options) => launch(process.execPath, [BIN, ...args], options).done;

/** Tries until the assertions in `attempt` hold. */
export async function eventually(attempt, ms = 60_000) {
  for (const deadline = Date.now() + ms; ; await sleep(50)) {
    try {
      return await attempt();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

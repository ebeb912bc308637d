import { spawn } from 'node:child_process';
import { badSetting } from './config.js';

const LIMITS = { milliseconds: 30_000, bytes: 65_536 };

/**
 * Runs `LEDGER_SIGNING_KEY_COMMAND` in a shell, and gives what it prints. No error quotes the command or its output,
 * and its standard error is discarded, since any of them may hold a secret.
 */
export function runKeyCommand(command: string, limits = LIMITS): Promise<Buffer> {
  // In a process group of its own, so that a whole pipeline can be ended.
  const detached = process.platform !== 'win32';
  const child = spawn(command, { shell: true, detached, stdio: ['ignore', 'pipe', 'ignore'] });
  return new Promise((resolve, reject) => {
    const fail = (why: string) => {
      clearTimeout(timer);
      reject(badSetting('signingKeyCommand', `the command ${why}`));
    };
    const end = (why: string) => {
      child.stdout.destroy();
      try {
        if (child.pid) process.kill(detached ? -child.pid : child.pid, 'SIGKILL');
      } catch {
        // It has just ended by itself.
      }
      fail(why);
    };
    const timer = setTimeout(end, limits.milliseconds, `did not end in ${limits.milliseconds / 1000} s`);

    const chunks: Buffer[] = [];
    let size = 0;
    child.stdout.on('data', (chunk: Buffer) => {
      if ((size += chunk.length) > limits.bytes) end(`printed more than ${limits.bytes} bytes`);
      else chunks.push(chunk);
    });
    child.on('error', (error: NodeJS.ErrnoException) => fail(`could not be started (${error.code})`));
    child.on('close', (code, signal) => {
      if (code !== 0) return fail(`${endingOf(code, signal)}; run it by hand to see its messages`);
      clearTimeout(timer);
      resolve(Buffer.concat(chunks));
    });
  });
}

function endingOf(code: number | null, signal: string | null): string {
  if (signal) return `was ended by ${signal}`;
  return `exited with ${code}${code === 127 ? ', which means that a program was not found' : ''}`;
}

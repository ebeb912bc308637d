import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { promisify } from 'node:util';

export const BIN = 'apps/cli/bin/hacp-ledger.js';
export const run = promisify(execFile);

/** Seconds that some work takes. */
export async function timed(work) {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

/** Starts a Node.js server on loopback, and waits for it to print its address. */
export async function start(args, env) {
  const child = spawn(process.execPath, args, {
    env: { PATH: process.env.PATH, ...env },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const exited = once(child, 'exit');
  process.on('exit', () => child.kill());
  const [text] = await Promise.race([once(child.stdout, 'data'), exited]);
  const [url] = /http:\S+/.exec(text);
  return { url, stop: () => (child.kill(), exited) };
}

/** Requests a second over 64 connections, from wrk. Any answer that is not a success fails the run. */
export async function requestRate(url, ...options) {
  const wrk = async (seconds) => (await run('wrk', ['-t1', '-c64', `-d${seconds}s`, ...options, url])).stdout;
  await wrk(3);
  const output = await wrk(5);
  if (/Non-2xx|Socket errors/.test(output)) throw new Error(output);
  return Number(/Requests\/sec:\s+(\S+)/.exec(output)[1]);
}

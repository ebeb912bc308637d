import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';

export const run = promisify(execFile);

const scratch = mkdtempSync(join(tmpdir(), 'hacp-ledger-bench-'));
const children = new Set();
process.on('exit', () => {
  for (const child of children) child.kill('SIGKILL');
  rmSync(scratch, { recursive: true, force: true, maxRetries: 3 });
});
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));

export const newFolder = () => mkdtempSync(join(scratch, 'run-'));

/** Seconds that some work takes. */
export async function timed(work) {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

export const quantile = (values, q) => values.toSorted((a, b) => a - b)[Math.ceil(q * values.length) - 1];

export const number = (value) =>
  value >= 100 ? Math.round(value).toLocaleString('en') : value.toPrecision(3);

export const report = (line) => console.log(`  ${line}`);

/** Each figure's value in every run so far, by name. */
export const figures = new Map();

/** Keeps a figure for the medians at the end, and gives it back as text. */
export function figure(name, value) {
  figures.set(name, [...(figures.get(name) ?? []), value]);
  return number(value);
}

export function reportRate(work, rate, baseline, name) {
  // Numbers in the name vary from run to run.
  const label = work.replace(/ in [\d.,]+ s/, '');
  report(
    `${work}: ${figure(`${label}, a second`, rate)}/s = ${figure(`${label}, ratio`, rate / baseline)} × ${name} (${number(baseline)}/s)`,
  );
}

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** Starts a program that ends with the benchmark at the latest. */
export function launch(command, args, { env, stdio = ['ignore', 'pipe', 'inherit'] } = {}) {
  const child = spawn(command, args, { env: { PATH: process.env.PATH, ...env }, stdio });
  children.add(child);
  const exited = once(child, 'exit').finally(() => children.delete(child));
  return { child, exited, stop: () => (child.kill(), exited) };
}

/** Starts a Node.js server on loopback, and waits for it to print its address. */
export async function start(args, env) {
  const { child, exited, stop } = launch(process.execPath, args, { env });
  const [text] = await Promise.race([once(child.stdout, 'data'), exited]);
  const [url] = /http:\S+/.exec(text);
  return { url, pid: child.pid, stop };
}

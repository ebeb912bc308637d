import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { print, printJsonLine, say, type OutputOptions } from '../output.js';
import { aliceInBrowser, scriptedAlice } from './alice.js';
import { CLEAN_BUNDLE } from './audit.js';
import type { Closable } from './listen.js';
import { startServers, type Running } from './servers.js';
import type { Step } from './step.js';
import { tellStory } from './story.js';

export interface DemoOptions extends OutputOptions {
  keep?: boolean;
  serve?: boolean;
}

export async function runDemo(options: DemoOptions): Promise<void> {
  const stop = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(name, () => stop.abort());
  const folder = mkdtempSync(join(tmpdir(), 'hacp-ledger-demo-'));
  // On `exit`, since the program also ends by `process.exit`, when its output is closed.
  if (!options.keep) process.once('exit', () => rmSync(folder, { recursive: true, force: true }));

  const started: Closable[] = [];
  try {
    await (options.serve ? play : watch)(await startServers(folder, started), options, stop.signal);
  } catch (error) {
    if (!stop.signal.aborted) throw error;
  } finally {
    for (const server of started.reverse()) await server.close();
  }
  if (options.keep && !options.json) say(`Kept ${folder}`);
}

const sayStep = (number: number, { title, lines }: Step): void =>
  say(`${number}. ${title}`, ...lines.map((line) => `   ${line}`), '');

/** A script plays Alice. With `json`, one object at the end holds every step. */
async function watch(running: Running, options: DemoOptions, signal: AbortSignal): Promise<void> {
  const { folder, verifierKey } = running;
  const steps: Step[] = [];
  for await (const step of tellStory(running, await scriptedAlice(running), signal)) {
    steps.push(step);
    if (!options.json) sayStep(steps.length, step);
  }
  print(
    options,
    { steps, verifierKey, folder: options.keep ? folder : undefined },
    ...(options.keep
      ? [`Try it: hacp-ledger verify ${join(folder, CLEAN_BUNDLE)} --key '${verifierKey}'`]
      : []),
    'Be Alice yourself: hacp-ledger demo --serve',
    'Run your own: hacp-ledger serve',
  );
}

/** The user plays Alice, until they interrupt it. With `json`, there is a line for the link and one for each step. */
async function play(running: Running, { json }: DemoOptions, signal: AbortSignal): Promise<void> {
  const stopped = new Promise((resolve) => signal.addEventListener('abort', resolve));
  const { invite, verifierKey, folder } = running;
  signal.throwIfAborted();
  if (json) printJsonLine({ invite, verifierKey, folder });
  else
    say(
      'A ledger, approvals, agents and their suppliers are running. You are Alice. Open this link:',
      '',
      `  ${invite}`,
      '',
    );
  let count = 0;
  for await (const step of tellStory(running, aliceInBrowser, signal)) {
    if (json) printJsonLine(step);
    else sayStep(++count, step);
  }
  if (!json) say('Ctrl-C ends the demo.');
  await stopped;
}

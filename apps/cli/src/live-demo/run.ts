import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { printJsonLine, say, type OutputOptions } from '../output.js';
import { startServers } from './servers.js';
import { tellLiveStory } from './story.js';

/** `demo --serve`. It runs until it is interrupted. With `json`, it prints a line for the link and one for each step. */
export async function runLiveDemo({ json, keep }: OutputOptions & { keep?: boolean }): Promise<void> {
  const stop = new AbortController();
  const stopped = new Promise((resolve) => stop.signal.addEventListener('abort', resolve));
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(name, () => stop.abort());
  const folder = mkdtempSync(join(tmpdir(), 'hacp-ledger-demo-'));
  // On `exit`, since the program also ends by `process.exit`, when its output is closed.
  if (!keep) process.once('exit', () => rmSync(folder, { recursive: true, force: true }));

  const started: { close(): Promise<void> }[] = [];
  try {
    const running = await startServers(folder, started);
    const { invite, verifierKey } = running;
    if (json) printJsonLine({ invite, verifierKey, folder });
    else
      say(
        'A ledger, approvals, a shop and an agent are running. You are Alice. Open this link:',
        '',
        `  ${invite}`,
        '',
      );
    let count = 0;
    for await (const step of tellLiveStory(running, stop.signal)) {
      if (json) printJsonLine(step);
      else say(`${++count}. ${step.title}`, ...step.lines.map((line) => `   ${line}`), '');
    }
    await stopped;
  } catch (error) {
    if (!stop.signal.aborted) throw error;
  } finally {
    for (const server of started.reverse()) await server.close();
  }
  if (keep && !json) say(`Kept ${folder}`);
}

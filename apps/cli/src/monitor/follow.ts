import { existsSync, renameSync, writeFileSync } from 'node:fs';
import { z } from 'zod';
import { equalBytes } from '#bytes';
import type { LedgerClient } from '#client';
import { parseAs, Refusal } from '#hacp';
import { openCheckpoint, StoredTree, type Checkpoint } from '#tlog';
import { readJsonFile } from '../input.js';
import { Progress } from '../progress.js';
import { badTiles, Tiles } from './tiles.js';

const State = z.object({ checkpoint: z.string() });

/**
 * Checks the ledger's log against the checkpoint in the state file, and against `others`, and then moves the state
 * on. On a conflict it saves both signed checkpoints, and leaves the state as it was.
 */
export async function follow(
  ledger: LedgerClient,
  stateFile: string,
  others: string[],
): Promise<{ current: Checkpoint; checked: number }> {
  const open = (note: string) => openCheckpoint(note, ledger.trust.keys, ledger.trust.verify);
  const last = existsSync(stateFile)
    ? await open(parseAs(State, await readJsonFile(stateFile), 'WRONG_CALL').checkpoint)
    : undefined;
  const earlier = [...(last ? [last] : []), ...(await Promise.all(others.map(open)))];
  const current = await ledger.checkpoint();
  const tiles = new Tiles(ledger.transport, current.size);

  const conflict = (code: string, why: string, other: Checkpoint): Refusal => {
    const file = `${stateFile}.conflict-${other.size}-${current.size}.json`;
    save(file, { code, earlier: other.note, current: current.note });
    return new Refusal(code, `${why}. Both signed checkpoints are saved in ${file}`);
  };
  const rootAt = (size: number) => new StoredTree(size, tiles.read).root();

  for (const other of earlier) {
    if (other.key.text !== current.key.text)
      throw new Refusal('WRONG_CALL', `${other.key.name} is another ledger than the one at this URL`);
    if (other.size > current.size)
      throw conflict(
        'LOG_ROLLED_BACK',
        `the log had ${other.size} entries, and now has ${current.size}`,
        other,
      );
    if (other.size === current.size && !equalBytes(other.root, current.root))
      throw conflict('LOG_FORKED', `two roots are signed for size ${other.size}`, other);
  }
  if (!equalBytes(await rootAt(current.size), current.root)) throw badTiles('they give another root');
  for (const other of earlier) {
    if (!equalBytes(await rootAt(other.size), other.root))
      throw conflict('LOG_FORKED', `the log does not extend the one signed at size ${other.size}`, other);
  }

  const start = last?.size ?? 0;
  const progress = new Progress('Checking', 'entries');
  await tiles
    .checkEntries(start, (done) => progress.update(done - start, current.size - start))
    .finally(() => progress.clear());
  save(stateFile, { checkpoint: current.note });
  return { current, checked: current.size - start };
}

function save(file: string, content: object): void {
  writeFileSync(`${file}.part`, `${JSON.stringify(content, null, 2)}\n`, { flush: true });
  renameSync(`${file}.part`, file);
}

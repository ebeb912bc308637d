import { equalBytes, toBase64 } from '#bytes';
import { fetchRotations, type LedgerClient } from '#client';
import { openRotationStep, type KeyHistory } from '#evidence';
import { Refusal } from '#hacp';
import type { RotationStep } from '#rules';
import { openCheckpoint, parseVerifierKey, StoredTree, type Checkpoint } from '#tlog';
import { Progress } from '../progress.js';
import { readKnown, saveJson } from '../rotation-file.js';
import { badTiles, Tiles } from './tiles.js';

/**
 * Checks the ledger's log against the checkpoint in the state file, and against `others`, and then moves the state
 * on. On a conflict it saves what proves it, and leaves the state's checkpoint as it was. The client keeps the
 * rotations that it follows in the same file.
 */
export async function follow(
  ledger: LedgerClient,
  stateFile: string,
  others: string[],
): Promise<{ current: Checkpoint; checked: number }> {
  const { checkpoint: lastNote, rotations: saved = [] } = await readKnown(stateFile);
  const { current, history, steps } = await currentOf(ledger, stateFile);
  const lineage = lineageOf(current.key.text, [...history.steps, ...steps, ...saved]);
  // An earlier checkpoint can only raise an alarm, so it is read even if its key has ended, or comes before every pin.
  const keys = [...history.keys, ...[...lineage].map((key) => parseVerifierKey(key))];
  const open = (note: string) => openCheckpoint(note, keys, ledger.trust.verify);
  const last = lastNote === undefined ? undefined : await open(lastNote);
  const earlier = [...(last ? [last] : []), ...(await Promise.all(others.map(open)))];
  const tiles = new Tiles(ledger.transport, current.size);

  const conflict = (code: string, why: string, other: Checkpoint | RotationStep): Refusal => {
    const file = `${stateFile}.conflict-${other.size}-${current.size}.json`;
    const isStep = 'step' in other;
    saveJson(file, { code, earlier: isStep ? other : other.note, current: current.note });
    return new Refusal(code, `${why}. Both ${isStep ? 'are' : 'signed checkpoints are'} saved in ${file}`);
  };
  const rootAt = (size: number) => new StoredTree(size, tiles.read).root();

  for (const other of earlier) {
    if (!lineage.has(other.key.text))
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
  for (const step of history.steps.filter(({ from }) => lineage.has(from))) {
    const what = `the log that the ${step.step} to ${step.to} names, at size ${step.size}`;
    if (step.size > current.size) throw conflict('LOG_ROLLED_BACK', `the log is shorter than ${what}`, step);
    if (toBase64(await rootAt(step.size)) !== step.root)
      throw conflict('LOG_FORKED', `the log does not extend ${what}`, step);
  }

  const start = last?.size ?? 0;
  const progress = new Progress('Checking', 'entries');
  await tiles
    .checkEntries(start, (done) => progress.update(done - start, current.size - start))
    .finally(() => progress.clear());
  saveJson(stateFile, { ...(await readKnown(stateFile)), checkpoint: current.note });
  return { current, checked: current.size - start };
}

/** The ledger's checkpoint, with the steps that it listed before it gave that. */
async function currentOf(
  ledger: LedgerClient,
  stateFile: string,
): Promise<{ current: Checkpoint; history: KeyHistory; steps: RotationStep[] }> {
  const { follower, verify } = ledger.trust;
  const listed = await fetchRotations(ledger.transport);
  const history = await follower.learn(listed);
  const steps = await Promise.all(listed.map((step) => openRotationStep(step, verify)));
  try {
    const current = await ledger.checkpoint();
    // A rotation in between leaves it unknown whether the checkpoint is from before or after a step.
    return follower.history === history ? { current, history, steps } : await currentOf(ledger, stateFile);
  } catch (error) {
    const { fork } = follower.history;
    if (!fork || !(error instanceof Refusal && error.code === 'ROTATION_FORKED')) throw error;
    const file = `${stateFile}.conflict-rotation.json`;
    saveJson(file, { code: error.code, rotations: fork });
    throw new Refusal(error.code, `${error.message}. Both signed steps are saved in ${file}`);
  }
}

/** A key, and all that these steps join to it, earlier or later. */
function lineageOf(key: string, steps: readonly RotationStep[]): Set<string> {
  const keys = new Set([key]);
  for (const each of keys)
    for (const { from, to } of steps) if (from === each || to === each) keys.add(from).add(to);
  return keys;
}

import { canonicalJson, checkAs, isObject } from '#hacp';
import { openCheckpoint, TlogError, type Checkpoint } from '#tlog';
import { AS_EXPORTED, parseLine, Uncheckable } from './bundle-file.js';
import { CheckpointLine } from './bundle-format.js';
import type { BundleOptions, BundleSummary } from './bundle-report.js';
import type { Line } from './lines.js';
import type { Trust } from './statement.js';
import { checkWitnessed } from './witnessed.js';

/** What a bundle's first line proves. */
export interface Opening {
  checkpoint: Checkpoint;
  witnesses: BundleSummary['witnesses'];
  /** The line's canonical JSON. */
  json: string;
}

/** Checks that a bundle opens with a checkpoint that a trusted key has signed, and the demanded witnesses have cosigned. */
export async function checkOpening(
  first: Line | undefined,
  { keys, verify }: Trust,
  options: BundleOptions,
): Promise<Opening> {
  if (!first) throw new Uncheckable('BUNDLE_MALFORMED', 'the file is empty');
  const { value, fault } = parseLine(first).line;
  if (fault) throw fault;
  if (!isObject(value) || value.type !== 'checkpoint')
    throw new Uncheckable('BUNDLE_MALFORMED', `the first line is no checkpoint. ${AS_EXPORTED}`);
  const { checkpoint: note, witnessed = [] } = checkAs(CheckpointLine, value, 'BUNDLE_MALFORMED');
  const checkpoint = await openCheckpoint(note, keys, verify).catch((error: unknown) => {
    // A note's signature line starts with an em dash, which a change of encoding spoils.
    const isSpoiled = error instanceof TlogError && !note.includes('\n\u2014 ');
    throw isSpoiled ? new Uncheckable(error.code, `the checkpoint's text is spoiled. ${AS_EXPORTED}`) : error;
  });
  const witnesses = await checkWitnessed(checkpoint, witnessed, options.witnesses ?? [], verify);
  return { checkpoint, witnesses, json: canonicalJson(value) };
}

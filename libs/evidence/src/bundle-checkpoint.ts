import { z } from 'zod';
import { canonicalJson, checkAs, isObject } from '#hacp';
import { MAX_ROTATION_STEPS, type RotationStep } from '#rules';
import { TlogError, type Checkpoint } from '#tlog';
import { AS_EXPORTED, parseLine, Uncheckable } from './bundle-file.js';
import { CheckpointLine } from './bundle-format.js';
import type { BundleOptions, BundleSummary } from './bundle-report.js';
import type { KeyHistory } from './key-history.js';
import type { Line } from './lines.js';
import { openRotationStep } from './rotation-step.js';
import { historyOf, openLedgerCheckpoint, type Trust } from './trust.js';
import { checkWitnessed } from './witnessed.js';

/** What a bundle's first line proves. */
export interface Opening {
  checkpoint: Checkpoint;
  witnesses: BundleSummary['witnesses'];
  /** The steps that the line claims, each signed by both of its keys. */
  rotations: RotationStep[];
  /** What the verifier knows of the ledger's keys, with those steps. */
  history: KeyHistory;
  /** The line's canonical JSON. */
  json: string;
}

// A step's shape is checked with its signature, which tells a later version from a forgery.
const AnyCheckpointLine = CheckpointLine.extend({
  rotations: z.array(z.unknown()).max(MAX_ROTATION_STEPS).optional(),
});

/** Checks that a bundle opens with a checkpoint that a trusted key has signed, and the demanded witnesses have cosigned. */
export async function checkOpening(
  first: Line | undefined,
  trust: Trust,
  options: BundleOptions,
): Promise<Opening> {
  if (!first) throw new Uncheckable('BUNDLE_MALFORMED', 'the file is empty');
  const { value, fault } = parseLine(first).line;
  if (fault) throw fault;
  if (!isObject(value) || value.type !== 'checkpoint')
    throw new Uncheckable('BUNDLE_MALFORMED', `the first line is no checkpoint. ${AS_EXPORTED}`);
  const line = checkAs(AnyCheckpointLine, value, 'BUNDLE_MALFORMED');
  const { checkpoint: note, witnessed = [], rotations: claimed = [] } = line;
  const { current } = options;
  const checkpoint = await openLedgerCheckpoint(note, trust, { rotations: claimed, current }).catch(
    (error: unknown) => {
      // A note's signature line starts with an em dash, which a change of encoding spoils.
      const isSpoiled = error instanceof TlogError && !note.includes('\n\u2014 ');
      throw isSpoiled
        ? new Uncheckable(error.code, `the checkpoint's text is spoiled. ${AS_EXPORTED}`)
        : error;
    },
  );
  const { verify } = trust;
  const rotations = await Promise.all(claimed.map((step) => openRotationStep(step, verify)));
  const history = await historyOf(trust, rotations);
  const witnesses = await checkWitnessed(
    checkpoint,
    witnessed,
    options.witnesses ?? [],
    verify,
    history.keys,
  );
  return { checkpoint, witnesses, rotations, history, json: canonicalJson(value) };
}

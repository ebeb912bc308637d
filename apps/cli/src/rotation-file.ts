import { existsSync, renameSync, writeFileSync } from 'node:fs';
import { z } from 'zod';
import { stepDigestOf, type RotationStore } from '#evidence';
import { checkAs } from '#hacp';
import { RotationStep } from '#rules';
import { about, readJsonFile } from './input.js';
import { wrongCall } from './output.js';

/** What is known of a ledger: the answer of `GET /log/rotations`, or the state of `monitor`. */
const Known = z
  .looseObject({ checkpoint: z.string().optional(), rotations: z.array(RotationStep).optional() })
  .refine(({ checkpoint, rotations }) => (checkpoint ?? rotations) !== undefined, {
    message: "it is neither a monitor's state nor a list of rotations",
  });
type Known = z.infer<typeof Known>;

/** A file that does not exist yet knows nothing. */
export async function readKnown(file: string): Promise<Known> {
  if (!existsSync(file)) return {};
  const value = await readJsonFile(file).catch((error: Error) => {
    throw wrongCall(error.message);
  });
  return about(file, () => checkAs(Known, value, 'WRONG_CALL'));
}

/** Replaces a file in one step, so that a crash leaves the old content or the new. */
export function saveJson(file: string, content: object): void {
  const draft = `${file}.${process.pid}.part`;
  try {
    writeFileSync(draft, `${JSON.stringify(content, null, 2)}\n`, { flush: true });
    renameSync(draft, file);
  } catch (error) {
    throw new Error(`cannot write ${file}: ${(error as NodeJS.ErrnoException).code}`, { cause: error });
  }
}

/** Keeps rotations in a JSON file. It is written only when there is a new step, so it may be read-only until then. */
export function rotationFile(file: string): RotationStore {
  if (file === '-') throw wrongCall('the rotations are kept in a file, which cannot be standard input');
  return {
    load: async () => (await readKnown(file)).rotations ?? [],
    async save(steps) {
      const { rotations = [], ...rest } = await readKnown(file);
      const held = new Set(rotations.map(stepDigestOf));
      const added = steps.filter((step) => !held.has(stepDigestOf(step)));
      if (added.length > 0) saveJson(file, { ...rest, rotations: [...rotations, ...added] });
    },
  };
}

/** Where a command remembers the rotations that it has followed, if anywhere. */
export const rotationStoreOf = (file = process.env.LEDGER_ROTATIONS_FILE): RotationStore | undefined =>
  file ? rotationFile(file) : undefined;

import { z } from 'zod';
import { Refusal } from '#hacp';
import type { VerifySignature } from '#signature';
import { cosignedAt, openCheckpoint, verifyConsistency, type Checkpoint, type VerifierKey } from '#tlog';
import { Base64Hash, decodeHash } from './leaf.js';

/** A cosigned checkpoint at or after a bundle's own, and the proof that it extends that one. */
export const Witnessed = z.object({ checkpoint: z.string(), proof: z.array(Base64Hash).max(64) });
export type Witnessed = z.infer<typeof Witnessed>;

/** Checks that each of these witnesses has seen a log that contains the checkpoint's. */
export async function checkWitnessed(
  checkpoint: Checkpoint,
  witnessed: readonly Witnessed[],
  witnesses: readonly VerifierKey[],
  verify: VerifySignature,
  ledgerKeys: readonly VerifierKey[] = [checkpoint.key],
): Promise<{ name: string; cosignedAt: string }[]> {
  const timeOf = async (witness: VerifierKey): Promise<Date> => {
    for (const { checkpoint: note, proof } of witnessed) {
      const time = await cosignedAt(note, witness, verify);
      if (
        time &&
        verifyConsistency(checkpoint, await openCheckpoint(note, ledgerKeys, verify), proof.map(decodeHash))
      )
        return time;
    }
    throw new Refusal(
      'WITNESS_MISSING',
      `the bundle holds no cosignature of its log by the witness ${witness.name}+${witness.id}`,
    );
  };
  return Promise.all(
    witnesses.map(async (witness) => ({
      name: witness.name,
      cosignedAt: (await timeOf(witness)).toISOString(),
    })),
  );
}

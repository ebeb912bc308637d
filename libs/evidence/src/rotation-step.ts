import { z } from 'zod';
import { toBase64 } from '#bytes';
import { checkAs, Refusal } from '#hacp';
import { MAX_ROTATION_STEPS, RotationStep } from '#rules';
import type { VerifySignature } from '#signature';
import { parseVerifierKey, TlogError, type TreeHead, type VerifierKey } from '#tlog';
import { checkProofs, signStatement, type LedgerSigner } from './statement-proofs.js';

/** A log's `ledger-key` records, in order. */
export const Rotations = z.array(RotationStep).max(MAX_ROTATION_STEPS);

/** The answer of `GET /log/rotations`. */
export const RotationList = z.object({ rotations: Rotations });
export type RotationList = z.infer<typeof RotationList>;
export const ROTATIONS_PATH = 'log/rotations';

/**
 * Signs a handover or its end with both keys. Show it to nobody until it is logged: a second attempt would differ from
 * it, and the two would prove a fork.
 *
 * @example
 * const handover = await signRotationStep('handover', head, { ...oldSigner, next: newSigner }, new Date());
 */
export async function signRotationStep(
  step: RotationStep['step'],
  { size, root }: TreeHead,
  signer: Required<LedgerSigner>,
  at: Date,
): Promise<RotationStep> {
  const keys = { from: signer.key.text, to: signer.next.key.text };
  const members = { type: 'ledger-key', step, ...keys, size, root: toBase64(root), asOf: at.toISOString() };
  return checkAs(RotationStep, await signStatement(members, signer, at), 'ROTATION_INVALID');
}

/** Checks that both of the keys that a step names have signed it. Whether to believe them is the caller's question. */
export async function openRotationStep(value: unknown, verify: VerifySignature): Promise<RotationStep> {
  const step = checkAs(RotationStep, value, 'ROTATION_INVALID');
  const [from, to] = [keyIn(step.from), keyIn(step.to)];
  if (from.name !== to.name) throw invalidStep(`it leads from the log ${from.name} to another, ${to.name}`);
  if (from.id === to.id) throw invalidStep('its two keys have the same id');
  const signers = await checkProofs(step, [from, to], verify).catch((error: unknown) => {
    throw error instanceof Refusal ? invalidStep(error.message) : error;
  });
  if (signers[0] !== from || signers[1] !== to) throw invalidStep('it is not signed by both of its keys');
  return step;
}

function keyIn(text: string): VerifierKey {
  try {
    const key = parseVerifierKey(text);
    // Keys are compared as text, so each has one spelling.
    if (key.text === text) return key;
  } catch (error) {
    if (!(error instanceof TlogError)) throw error;
  }
  throw invalidStep('it names a malformed verifier key');
}

export const invalidStep = (why: string): Refusal =>
  new Refusal('ROTATION_INVALID', `a step of a rotation of the ledger's key is refused: ${why}`);

import { z } from 'zod';
import { Id, Proof, Refusal, Time } from '#hacp';

/** Two for each rotation. Every freshness statement and bundle carries them all, so their number is bounded. */
export const MAX_ROTATION_STEPS = 128;

/** The record of a `ledger-key` entry: the handover of the log to a new key, or the end of the old key. */
export const RotationStep = z.looseObject({
  v: z.literal(1),
  type: z.literal('ledger-key'),
  step: z.enum(['handover', 'end']),
  from: Id.describe('The old verifier key'),
  to: Id.describe('The new verifier key'),
  size: z.int().min(1).describe('With `root`, a log that the entry extends'),
  root: z.string(),
  asOf: Time,
  nextProof: Proof.describe('By the new key'),
  proof: Proof.describe('By the old key'),
});
export type RotationStep = z.infer<typeof RotationStep>;

/** What a log says of its own keys. */
export interface LedgerKeys {
  /** The verifier key in entry 0. */
  first: string;
  /** Its `ledger-key` records, in order. */
  rotations: readonly RotationStep[];
}

/** The key that signs after these steps and, until a rotation is finished, the key that signs beside it. */
export function signingKeysOf({ first, rotations }: LedgerKeys): { key: string; next?: string } {
  const last = rotations.at(-1);
  if (!last) return { key: first };
  return last.step === 'end' ? { key: last.to } : { key: last.from, next: last.to };
}

/** Why a step cannot follow those that a log holds. */
export function rotationRefusal(
  { step, from, to, size, asOf }: Pick<RotationStep, 'step' | 'from' | 'to' | 'size' | 'asOf'>,
  log: LedgerKeys,
): Refusal | undefined {
  const refuse = (why: string) => new Refusal('ROTATION_REFUSED', why);
  const { key, next } = signingKeysOf(log);
  const last = log.rotations.at(-1);
  if (step === 'end' && next === undefined)
    return refuse('no rotation has begun, so there is none to finish');
  if (step === 'handover' && next !== undefined)
    return refuse(`the rotation to ${next} is not finished: finish it first`);
  if (from !== key) return refuse(`the ledger's key is ${key}, not ${from}`);
  if (last && (size <= last.size || Date.parse(asOf) < Date.parse(last.asOf)))
    return refuse(`it must come after the last step, which is of size ${last.size} and dated ${last.asOf}`);
  if (step === 'end') return to === next ? undefined : refuse(`the rotation is to ${next}, not to ${to}`);
  if (to === key) return refuse('the new key is the key that the ledger has now');
  if (log.rotations.some((earlier) => earlier.from === to))
    return refuse('the ledger has used that key before, and a key that has ended never counts again');
  if (log.rotations.length >= MAX_ROTATION_STEPS)
    return refuse(`a log can change its key at most ${MAX_ROTATION_STEPS / 2} times`);
  return undefined;
}

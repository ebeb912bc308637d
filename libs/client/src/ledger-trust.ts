import { z } from 'zod';
import { verifySignature } from '#ed25519';
import { KeyFollower, ROTATIONS_PATH, type RotationStore, type Trust } from '#evidence';
import { isOutage, Refusal } from '#hacp';
import { MAX_ROTATION_STEPS } from '#rules';
import { parseVerifierKey } from '#tlog';
import type { Call, Transport } from './transport.js';

export interface PinOptions {
  /** The ledger's verifier key, or several. Get it from the operator, not from the ledger. */
  verifierKey: string | readonly string[];
  /** Keeps the rotations of that key that have been followed. Without it, they are forgotten at a restart. */
  rotations?: RotationStore;
}

/** A trust that follows the rotations of its keys. */
export type FollowingTrust = Required<Trust>;

/** A check may be waiting for the answer. */
const PROMPTLY: Call = { once: true, timeoutMs: 5000 };

// A step's shape is checked with its signature, which tells a later version from a bad answer.
const AnyRotations = z.object({ rotations: z.array(z.unknown()).max(MAX_ROTATION_STEPS) });

/**
 * What the verifiers need in order to check a ledger's signatures: its pinned keys, and a signature checker. It cannot ask
 * for a rotation of the key: the `trust` of a client or a mirror can.
 *
 * @example
 * await checkStapledStatus(statement, { decision, mandates }, { ...trustIn(verifierKey), maxAgeMs: 10_000 });
 */
export const trustIn = (verifierKey: string | readonly string[]): Trust => ({
  keys: [verifierKey].flat().map((key = '') => parseVerifierKey(key)),
  verify: verifySignature,
});

/**
 * Makes a trust follow the rotations of its keys, which it asks a server for when it meets a new key.
 *
 * @example
 * const trust = following(trustIn(verifierKey), new Transport({ url }));
 */
export function following(
  { keys, verify }: Trust,
  transport?: Transport,
  store?: RotationStore,
): FollowingTrust {
  const fetch = transport && (() => fetchRotations(transport, PROMPTLY));
  return { keys, verify, follower: new KeyFollower(keys, verify, { store, fetch }) };
}

/**
 * The steps that a server lists, unchecked. A release from before rotations has no such route, and so lists none.
 *
 * @example
 * await history.follow(await fetchRotations(ledger.transport), verifySignature);
 */
export async function fetchRotations(transport: Transport, call?: Call): Promise<unknown[]> {
  const answer = await transport.json(ROTATIONS_PATH, call).catch((error: unknown) => {
    if (!(error instanceof Refusal) || isOutage(error)) throw error;
  });
  return AnyRotations.safeParse(answer).data?.rotations ?? [];
}

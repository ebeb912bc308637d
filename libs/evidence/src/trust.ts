import type { VerifySignature } from '#signature';
import { openCheckpoint, parseNote, type Checkpoint, type VerifierKey } from '#tlog';
import type { KeyFollower } from './key-follower.js';
import { KeyHistory, type Claim } from './key-history.js';
import { methodOf } from './statement-proofs.js';

/** Whom a verifier believes. The pins come from its caller, never from the evidence. */
export interface Trust {
  keys: readonly VerifierKey[];
  verify: VerifySignature;
  /** Remembers the rotations of these keys. Without it, only those that the evidence itself carries are known. */
  follower?: KeyFollower;
}

/** What a verifier knows of the ledger's keys, once it has followed these steps too. */
export async function historyOf(trust: Trust, steps: readonly unknown[] = []): Promise<KeyHistory> {
  const { keys, verify, follower } = trust;
  const known = await follower?.learn(steps);
  // A caller may have copied a trust and replaced its keys.
  if (known?.pins === keys) return known;
  return new KeyHistory(keys).follow([...(known?.steps ?? []), ...steps], verify);
}

interface Evidence {
  /** The keys that it claims to be signed by, as `origin+id`. */
  named: readonly string[];
  rotations?: readonly unknown[];
  /** Checks its signatures by any of these keys, and gives those that signed. */
  signersAmong(keys: readonly VerifierKey[]): Promise<readonly VerifierKey[]> | readonly VerifierKey[];
}

/** Finds the newest believed key that has signed something, and asks the ledger if that hints at an unknown rotation. */
export async function findSigner(
  evidence: Evidence,
  trust: Trust,
): Promise<{ history: KeyHistory; signer?: VerifierKey }> {
  let history = await historyOf(trust, evidence.rotations);
  let signers = await evidence.signersAmong(history.keys);
  const { follower } = trust;
  const named = evidence.named.filter((name) => trust.keys.some((pin) => name.startsWith(`${pin.name}+`)));
  if (follower && !history.fork && named.length > 0 && !isExpected(named, history)) {
    if (signers.length === 0) await follower.catchUp();
    else await follower.lookInto(`${signers.map(methodOf).join(' ')} ${named.length > signers.length}`);
    history = await historyOf(trust, evidence.rotations);
    signers = await evidence.signersAmong(history.keys);
  }
  history.refuseFork();
  return { history, signer: history.newestOf(signers) };
}

/** Whether the keys that are named are all known, and are all that the log still signs with, ended keys apart. */
function isExpected(named: readonly string[], history: KeyHistory): boolean {
  const keys = history.keys.filter(({ name }) => named[0]?.startsWith(`${name}+`));
  const living = keys.filter(({ text }) => !history.endOf(text)).map(methodOf);
  return (
    named.every((name) => keys.some((key) => methodOf(key) === name)) &&
    living.every((name) => named.includes(name))
  );
}

/**
 * Checks a checkpoint against the pins and the keys that follow from them. Its `key` is the newest that has signed it.
 *
 * @example
 * const { size } = await openLedgerCheckpoint(note, ledger.trust, { current: true });
 */
export async function openLedgerCheckpoint(
  note: string,
  trust: Trust,
  { current, rotations }: Pick<Claim, 'current'> & Pick<Evidence, 'rotations'> = {},
): Promise<Checkpoint> {
  const named = parseNote(note).signatures.map(methodOf);
  // `openCheckpoint` checks the signatures below: it refuses a note unless every believed key that it names has signed.
  const signersAmong = (keys: readonly VerifierKey[]) =>
    named.flatMap((name) => keys.find((key) => methodOf(key) === name) ?? []);
  const { history, signer } = await findSigner({ named, rotations, signersAmong }, trust);
  const checkpoint = await openCheckpoint(note, history.keys, trust.verify);
  const key = signer?.name === checkpoint.key.name ? signer : checkpoint.key;
  history.check(key, { size: checkpoint.size, current });
  return { ...checkpoint, key };
}

import { toBase64 } from '#bytes';
import { Refusal } from '#hacp';
import { parseNote, type Checkpoint, type VerifierKey } from '#tlog';
import type { Config } from '../config/config.js';
import type { Ledger } from '../core/ledger.js';
import type { Answer, Roll } from '../core/sign/roll-call.js';
import { addCheckpoint } from '../features/transparency/index.js';

// What must hold of the replicas and the witnesses before a step of a rotation is logged.

const MAX_SKEW_MS = 60_000;

export const refused = (why: string): Refusal => new Refusal('ROTATION_REFUSED', why);

/** A replica that lacked either key would stop signing, at once or at its next start. */
export function requireKeysOn({ running }: Roll, [old, next]: [VerifierKey, VerifierKey]): void {
  const faultOf = (answer?: Answer): string | undefined => {
    if (!answer) return 'did not answer in time';
    if (answer.failure !== undefined) return `cannot load its keys (${answer.failure})`;
    const lacks = ({ publicKey }: VerifierKey) => !answer.keys.includes(toBase64(publicKey));
    return lacks(next) ? 'lacks the new key' : lacks(old) ? 'can no longer load the old key' : undefined;
  };
  const faults = running.flatMap(({ name, answer }) => {
    const fault = faultOf(answer);
    return fault ? `${name} ${fault}` : [];
  });
  if (faults.length > 0)
    throw refused(
      `every replica needs both keys, in its key file, its key command or its data folder: ${faults.join('; ')}`,
    );
}

/**
 * The time for a step. Verifiers refuse the old key after the time of its end, so an early one would void genuine
 * statements, and a late one would leave a thief more room.
 */
export function latestTimeOf({ running, calledAt }: Roll, ledger: Ledger): Date {
  const now = ledger.now();
  const clocks = running.flatMap(({ name, answer }) => (answer ? { name, time: answer.now } : []));
  const earliest = now - (performance.now() - calledAt) - MAX_SKEW_MS;
  const off = clocks.filter(({ time }) => time < earliest || time > now + MAX_SKEW_MS);
  if (off.length > 0) {
    const names = off.map(({ name }) => name).join(' and ');
    throw refused(
      `this machine's clock differs by over ${MAX_SKEW_MS / 1000} s from that of ${names}: set them right`,
    );
  }
  const last = ledger.keys.rotations.slice(-1).map(({ asOf }) => Date.parse(asOf));
  return new Date(Math.max(now, ...last, ...clocks.map(({ time }) => time)));
}

/** A witness knows nothing of handovers, so it is shown the checkpoint with the new key's signature alone. */
export async function requireWitnessesKnow(
  next: VerifierKey,
  { note, size }: Checkpoint,
  { witnesses }: Config,
): Promise<void> {
  const { text, signatures } = parseNote(note);
  const lines = signatures.filter(({ id }) => id === next.id).map(({ line }) => `${line}\n`);
  const faults = await Promise.all(
    witnesses.map((witness) =>
      addCheckpoint(witness, size, [], `${text}\n${lines.join('')}`).then(
        () => [],
        ({ message }: Error) => `${witness.key.name} (${message})`,
      ),
    ),
  );
  if (faults.flat().length === 0) return;
  throw refused(
    `the new key, ${next.text}, is not known to be accepted by the witness ${faults.flat().join(' and ')}: ` +
      'have it added there, or leave that witness out of LEDGER_WITNESSES for this command',
  );
}

import { signRotationStep } from '#evidence';
import { Refusal } from '#hacp';
import { KeyFileError } from '#key-file';
import type { KeyPair } from '#key-pair';
import { rotationRefusal } from '#kinds';
import type { RotationStep } from '#rules';
import { Stores, type State } from '#storage';
import { verifierKey, type VerifierKey } from '#tlog';
import { variableOf, type Config } from '../config/config.js';
import { removeFile } from '#secret-files';
import { secretDrafts } from '../config/secrets.js';
import {
  dropSigningKey,
  loadSigningKeys,
  signingKeySetting,
  signingKeysIn,
  storeSigningKey,
} from '../config/signing-keys.js';
import { submissionOf } from '../core/format/submission.js';
import type { Ledger } from '../core/ledger.js';
import { openCore, type OpenOptions } from '../core/open.js';
import { Lease } from '../core/project/lease.js';
import { ledgerSignerOf } from '../core/sign/identity.js';
import { hasKey, type KeyChain } from '../core/sign/key-chain.js';
import { dropEndedKeys } from '../core/sign/key-upkeep.js';
import { signerFrom } from '../core/sign/keyring.js';
import { callRoll, type Roll } from '../core/sign/roll-call.js';
import type { Snapshot } from '../core/snapshot.js';
import { latestTimeOf, refused, requireKeysOn, requireWitnessesKnow } from './rotation-checks.js';
import { requireLog, using } from './stores.js';

const LEASE_MS = 4000;
/** Longer than another `rotate-key` waits for its replicas. */
const LEASE_WAIT_MS = 90_000;

/** A step of a rotation that is in the log. */
export interface Rotated {
  /** The old and the new verifier key. */
  from: string;
  to: string;
  /** The index of the step's entry. */
  index: number;
  /** False if an earlier call had logged it. */
  created: boolean;
  /** The replicas that answered. */
  replicas: string[];
  /** The replicas that were started, never stopped cleanly, and did not answer. */
  silent: string[];
  /** After the end: the variable whose file or command still gives the old key, which only the operator can remove. */
  oldKeyIn?: string;
}

/** What a step works with. */
interface Rotation {
  config: Config;
  state: State;
  ledger: Ledger;
  lease: Lease;
  /** The whole log, after any other `rotate-key` has ended. */
  snapshot: Snapshot;
}

/**
 * Hands the log over to a new key, while its replicas run. Both keys sign until `finishKeyRotation`. The private key
 * goes into the data folder, unless the settings name a file or a command, which must then give it already.
 *
 * @example
 * const { to } = await rotateKey(loadConfig(process.env), keyPair());
 */
export function rotateKey(config: Config, newKey: KeyPair, options: OpenOptions = {}): Promise<Rotated> {
  return alone(config, options, async (rotation) => {
    const { keys } = rotation.snapshot;
    const next = verifierKey(keys.record.origin, newKey.publicKey);
    if (keys.next?.text === next.text)
      return {
        from: keys.key.text,
        to: next.text,
        index: keys.index,
        created: false,
        replicas: [],
        silent: [],
      };
    requireAllowed('handover', next, rotation);

    const isHeld = hasKey(await loadSigningKeys(config), newKey);
    // The key is stored before the log needs it. A crash here leaves a spare key, which nothing uses.
    if (!isHeld && !(await storeSigningKey(config, newKey)))
      throw refused(
        `${variableOf(signingKeySetting(config))} must give the new key beside the old one, here and on every replica`,
      );
    let roll: Roll;
    let at: Date;
    try {
      roll = await callRoll(rotation.state);
      requireKeysOn(roll, [keys.key, next]);
      at = latestTimeOf(roll, rotation.ledger);
    } catch (error) {
      // If this command was suspended, another may have taken over and logged the very same key.
      if (!isHeld && (await rotation.lease.renew().catch(() => false)))
        await dropSigningKey(config, newKey.publicKey);
      throw error;
    }
    return (await log('handover', next, { roll, at }, rotation)).rotated;
  });
}

/** Ends the old key. From then on the new key signs alone, and the old one is deleted from the data folder. */
export function finishKeyRotation(config: Config, options: OpenOptions = {}): Promise<Rotated> {
  return alone(config, options, async (rotation) => {
    const { keys, checkpoint } = rotation.snapshot;
    // A call that was killed may have left a second copy of a key, or the old key after its end.
    for (const draft of secretDrafts(config)) removeFile(draft);
    if (!keys.next && keys.rotations.length > 0) {
      await dropEndedKeys(config, keys);
      throw refused(
        `the rotation to ${keys.key.text} ended at entry ${keys.index}, so there is none to finish`,
      );
    }
    const next = keys.next ?? keys.key;
    requireAllowed('end', next, rotation);
    await requireWitnessesKnow(next, checkpoint, config);
    const roll = await callRoll(rotation.state);
    const ended = await log('end', next, { roll, at: latestTimeOf(roll, rotation.ledger) }, rotation);
    const isLeft = await dropEndedKeys(config, ended.keys);
    return { ...ended.rotated, oldKeyIn: isLeft ? variableOf(signingKeySetting(config)) : undefined };
  });
}

/** The one private key in a file's content, which may be encrypted or wrapped. `name` is the file's, for errors. */
export async function signingKeyIn(config: Config, content: Buffer, name: string): Promise<KeyPair> {
  const [key, ...more] = await signingKeysIn(config, content, name).catch((error: unknown) => {
    if (!(error instanceof KeyFileError)) throw error;
    const cure = error.code === 'PASSPHRASE_NEEDED' ? ` in ${variableOf('signingKeyPassphrase')}` : '';
    throw new Refusal(error.code, `${name}: ${error.message}${cure}`);
  });
  if (key && more.length === 0) return key;
  throw new Refusal(
    'MALFORMED_KEY',
    `${name}: it holds ${more.length + 1} keys: give a file with the new one alone`,
  );
}

function requireAllowed(step: RotationStep['step'], next: VerifierKey, { snapshot }: Rotation): void {
  const { keys, size } = snapshot;
  const asOf = keys.rotations.at(-1)?.asOf ?? '';
  const refusal = rotationRefusal({ step, from: keys.key.text, to: next.text, size, asOf }, keys);
  if (refusal) throw refusal;
  if (step === 'end') return;
  if (hasKey(keys.ended, next)) throw refused('the log that this one succeeds has used that key');
  // Evidence names a key by an id of four bytes.
  if ([keys.key, ...keys.ended].some(({ name, id }) => name === next.name && id === next.id))
    throw refused("the new key has the same id as another of the ledger's keys: make another");
}

async function log(
  step: RotationStep['step'],
  next: VerifierKey,
  { roll, at }: { roll: Roll; at: Date },
  { config, ledger, snapshot: { keys } }: Rotation,
): Promise<{ rotated: Rotated; keys: KeyChain }> {
  const held = await loadSigningKeys(config);
  const successor = signerFrom(held, { key: next });
  if (!successor) throw refused(`the private key of ${next.text} can no longer be loaded`);
  const signer = { ...ledgerSignerOf(keys, config, held), next: successor };
  const { checkpoint } = await ledger.read(({ snapshot }) => snapshot);
  const record = await signRotationStep(step, checkpoint, signer, at);
  const submission = { ...submissionOf({ kind: 'ledger-key', record }, 'ledger'), afterStep: keys.index };
  // A crash from here on leaves the step either logged or not, and in both cases the keys that the log then needs.
  const appended = await ledger.append(submission, { urgent: true });
  if (appended instanceof Refusal) throw appended;
  const replicas = roll.running.map(({ name }) => name);
  return {
    rotated: {
      from: record.from,
      to: record.to,
      index: appended.index,
      created: true,
      replicas,
      silent: roll.silent,
    },
    keys: appended.snapshot.keys,
  };
}

/** One operator at a time, so that none deletes a key that another is about to log. The log itself rules out two handovers. */
async function alone(
  config: Config,
  options: OpenOptions,
  step: (rotation: Rotation) => Promise<Rotated>,
): Promise<Rotated> {
  await requireLog(config);
  return using(Stores.open(config), async (stores) => {
    const { state } = stores;
    const core = await openCore(stores, config, { ...options, projects: false });
    const [lease, done] = [new Lease(state, 'rotate-key', LEASE_MS), new AbortController()];
    let keeping: Promise<void> | undefined;
    try {
      if (!(await lease.acquire(AbortSignal.timeout(LEASE_WAIT_MS))))
        throw refused('another rotate-key is running');
      keeping = lease.keep(done.signal).catch(() => undefined);
      const { ledger } = core;
      return await step({
        config,
        state,
        ledger,
        lease,
        snapshot: await ledger.read(({ snapshot }) => snapshot),
      });
    } finally {
      done.abort();
      await Promise.all([keeping, core.stop()]);
      await lease.release().catch(() => undefined);
    }
  });
}

import { verifySignature } from '#ed25519';
import { openRotationStep } from '#evidence';
import { rotationRefusal, signingKeysOf, type LedgerKeys } from '#kinds';
import type { LedgerRecord, RotationStep } from '#rules';
import type { EventStore } from '#storage';
import { parseVerifierKey, type VerifierKey } from '#tlog';
import { readLedgerRecord } from '../first-entry.js';
import { corrupt } from '../format/damage.js';
import { decodeEvent, decodeHeader, decodeLeaf } from '../format/event.js';

/** A `ledger-key` entry. */
interface LoggedStep {
  index: number;
  record: RotationStep;
}

/** The ledger's public keys, as the log gives them at one size. */
export class KeyChain implements LedgerKeys {
  readonly first: string;
  readonly rotations: RotationStep[];
  /** The index of the last `ledger-key` entry, or 0. Two views of one log have the same keys if they agree on it. */
  readonly index: number;
  /** The key that signs. */
  readonly key: VerifierKey;
  /** During a rotation: the new key, which signs too. */
  readonly next?: VerifierKey;
  /** The keys that sign no more, those of the logs that this one succeeds included. */
  readonly ended: VerifierKey[];

  constructor(
    readonly record: LedgerRecord,
    steps: readonly LoggedStep[] = [],
  ) {
    this.first = record.verifierKey;
    this.rotations = steps.flatMap((step) => (isOwn(step, record) ? step.record : []));
    this.index = steps.at(-1)?.index ?? 0;
    const { key, next } = signingKeysOf(this);
    this.key = parseVerifierKey(key);
    this.next = next === undefined ? undefined : parseVerifierKey(next);
    const former = [record.predecessor?.verifierKey ?? [], steps.map((step) => step.record.from)].flat();
    this.ended = [...new Set(former)]
      .map((text) => parseVerifierKey(text))
      .filter((each) => !hasKey(this.signing, each));
  }

  /** The member that lists the steps in evidence. A log that has none is signed as earlier releases signed it. */
  get listed(): { rotations?: RotationStep[] } {
    return this.rotations.length > 0 ? { rotations: this.rotations } : {};
  }

  /** Every key that must sign. */
  get signing(): VerifierKey[] {
    return this.next ? [this.key, this.next] : [this.key];
  }
}

/** Whether a public key is among these, under whatever name. */
export const hasKey = (
  keys: readonly { publicKey: Uint8Array }[],
  { publicKey }: { publicKey: Uint8Array },
): boolean => keys.some((key) => Buffer.compare(key.publicKey, publicKey) === 0);

/**
 * Reads the keys of the log at a size, by default its whole. It asks the event store alone: in the read models, a
 * missing row would look like a key that has not ended.
 */
export async function readKeyChain(events: EventStore, size?: number): Promise<KeyChain> {
  const record = await readLedgerRecord(events);
  const steps = await readSteps(events, size ?? (await events.head()).size);
  const rotations: RotationStep[] = [];
  for (const { index, record: step } of steps.filter((each) => isOwn(each, record))) {
    const fault = await openRotationStep(step, verifySignature).then(
      () => rotationRefusal(step, { first: record.verifierKey, rotations }),
      (error: Error) => error,
    );
    if (fault) throw corrupt(index, `is no valid step of a rotation (${fault.message})`);
    rotations.push(step);
  }
  return new KeyChain(record, steps);
}

/** Each batch names the last `ledger-key` entry up to its end, so they are found from the last to the first with no scan. */
async function readSteps(events: EventStore, size: number): Promise<LoggedStep[]> {
  const steps: LoggedStep[] = [];
  for (let index = size - 1; index > 0;) {
    const [data = new Uint8Array()] = await events.read([index]);
    const entry = decodeLeaf(data, index).kind === 'ledger-key' ? decodeEvent(data, index).entry : undefined;
    if (entry?.kind === 'ledger-key') steps.unshift(entry);
    const { seal } = decodeHeader(data, index);
    index = seal && !entry ? Math.min(seal.ledgerKey ?? 0, index - 1) : index - 1;
  }
  return steps;
}

/** A successor log keeps its predecessor's entries, which say nothing about its own keys. */
const isOwn = ({ index }: LoggedStep, { predecessor }: LedgerRecord): boolean =>
  index >= (predecessor?.size ?? 0);

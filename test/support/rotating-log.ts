import { fromBase64 } from '#bytes';
import { signLedgerCheckpoint, signRotationStep } from '#evidence';
import { keyPair } from '#key-pair';
import { parseNote, verifierKey } from '#tlog';
import { signed, signer, wholeLog } from './forge.js';

// Rotations of a ledger's key with no server, for tests of what follows them.

export function newSigner(origin = signer.key.name) {
  const { publicKey, sign } = keyPair();
  return { key: verifierKey(origin, publicKey), sign };
}

/** Signs with two keys, as a ledger does between a handover and its end. */
export const both = (old, next) => ({ ...old, next });

export function headOf(note) {
  const [, size, root] = parseNote(note).text.split('\n');
  return { size: Number(size), root: fromBase64(root) };
}

/** A bundle's lines, with the checkpoint and every status signed again. `rotations` replaces what the first line claims. */
export async function signedAgain(
  { lines: [first, ...rest], about },
  by,
  { rotations, asOf = about.asOf } = {},
) {
  const { note } = await signLedgerCheckpoint(headOf(first.checkpoint), by);
  const again = ({ nextProof, ...status }) => signed({ ...status, at: asOf }, by);
  const lines = await Promise.all(rest.map((line) => (line.type === 'status' ? again(line) : line)));
  return {
    lines: [{ type: 'checkpoint', checkpoint: note, rotations }, ...lines],
    about: { ...about, checkpoint: note, asOf },
  };
}

/** A log that starts with the key of `forge.ts`. Each entry is a second later than the one before. */
export class RotatingLog {
  items = [];
  rotations = [];
  signer = signer;
  start = Date.now();

  get now() {
    return new Date(this.start + 1000 * this.items.length);
  }

  add(...items) {
    this.items.push(...items);
    return this;
  }

  async handOver(next) {
    this.signer = both(this.signer, next);
    return this.logStep('handover');
  }

  async end() {
    const step = await this.logStep('end');
    this.signer = this.signer.next;
    return step;
  }

  async head() {
    return headOf((await this.unsigned()).about.checkpoint);
  }

  async bundle() {
    const rotations = this.rotations.length > 0 ? [...this.rotations] : undefined;
    return signedAgain(await this.unsigned(), this.signer, { rotations, asOf: this.now.toISOString() });
  }

  unsigned() {
    return wholeLog(this.items, { asOf: new Date(this.start).toISOString() });
  }

  async logStep(step) {
    const record = await signRotationStep(step, await this.head(), this.signer, this.now);
    this.rotations.push(record);
    this.add({ kind: 'ledger-key', record });
    return record;
  }
}

/** A `RotationStore` in memory. */
export function memoryRotations(steps = []) {
  return {
    steps,
    load: async () => [...steps],
    save: async (more) => void steps.push(...more.filter((step) => !steps.includes(step))),
  };
}

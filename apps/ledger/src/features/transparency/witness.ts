import type { VerifierKey } from '#tlog';
import type { Ledger, Snapshot } from '../../core/index.js';
import { addCheckpoint } from './add-checkpoint.js';

export interface Cosigned {
  snapshot: Snapshot;
  /** The signature line, with its newline. */
  line: string;
  /** When it came, by `performance.now()`. */
  at: number;
}

/** One C2SP tlog-witness. It needs no stored state: a witness says which size it last saw. */
export class Witness {
  cosigned?: Cosigned;
  private size = 0;
  private updating?: Promise<void>;

  constructor(
    readonly key: VerifierKey,
    readonly url: string,
    private readonly ledger: Ledger,
  ) {}

  /** Gets a cosignature at this size or a later one. */
  async cosignAtLeast(size: number): Promise<void> {
    for (let round = 0; round < 2 && (this.cosigned?.snapshot.size ?? 0) < size; round++) {
      await (this.updating ??= this.update().finally(() => (this.updating = undefined)));
    }
  }

  /** Gets a new cosignature: of this snapshot, unless the witness has seen a later one. */
  renew(snapshot: Snapshot): Promise<void> {
    return (this.updating ??= this.update(snapshot).finally(() => (this.updating = undefined)));
  }

  private async update(wanted?: Snapshot): Promise<void> {
    // Other replicas send checkpoints too, so the size that the witness holds may move between tries.
    for (let attempt = 0; attempt < 4; attempt++) {
      const old = this.size;
      const snapshot = wanted && wanted.size >= old ? wanted : await this.ledger.readSigned(old);
      if (snapshot.size < old)
        throw new Error(
          `it has cosigned size ${old}, which this log has not reached: the log has lost entries`,
        );
      const proof = await snapshot.consistencyProof(old, snapshot.size);
      const answer = await addCheckpoint(this, old, proof, snapshot.checkpoint.note);
      if ('line' in answer) {
        [this.size, this.cosigned] = [snapshot.size, { snapshot, line: answer.line, at: performance.now() }];
        return;
      }
      this.size = answer.held;
    }
    throw new Error('it keeps answering 409');
  }
}

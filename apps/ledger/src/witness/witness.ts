import { toBase64 } from '#bytes';
import { verifySignature } from '#ed25519';
import { cosignedAt, parseNote, type VerifierKey } from '#tlog';
import type { Log } from '../log/log.js';
import type { Snapshot } from '../log/snapshot.js';

const TIMEOUT_MS = 3000;
const MAX_ANSWER_BYTES = 64 * 1024;

export interface Cosigned {
  snapshot: Snapshot;
  /** The signature line, with its newline. */
  line: string;
}

/** One C2SP tlog-witness. It needs no stored state: a witness says which size it last saw. */
export class Witness {
  cosigned?: Cosigned;
  private size = 0;
  private updating?: Promise<void>;

  constructor(
    readonly key: VerifierKey,
    private readonly url: string,
    private readonly log: Log,
  ) {}

  /** Gets a cosignature at this size or a later one. */
  async reach(size: number): Promise<void> {
    for (let round = 0; round < 2 && (this.cosigned?.snapshot.size ?? 0) < size; round++) {
      await (this.updating ??= this.update().finally(() => (this.updating = undefined)));
    }
  }

  private async update(): Promise<void> {
    // Other replicas send checkpoints too, so the size that the witness holds may move between tries.
    for (let attempt = 0; attempt < 4; attempt++) {
      const [old, snapshot] = [this.size, await this.log.reaching(this.size)];
      if (!snapshot)
        throw new Error(
          `it has cosigned size ${old}, which this log has not reached: the log has lost entries`,
        );
      const { note } = snapshot.checkpoint;
      const proof = (await snapshot.consistencyProof(old, snapshot.size))
        .map((hash) => `${toBase64(hash)}\n`)
        .join('');
      const request = {
        method: 'POST',
        body: `old ${old}\n${proof}\n${note}`,
        redirect: 'error',
        signal: AbortSignal.timeout(TIMEOUT_MS),
      } as const;
      const response = await fetch(`${this.url}/add-checkpoint`, request);
      const text = await readShort(response);
      if (response.status === 409 && /^\d{1,15}\n?$/.test(text)) {
        this.size = Number(text);
        continue;
      }
      if (!response.ok)
        throw new Error(
          `it answered ${response.status}${response.status === 422 ? ': it has seen another history of this log' : ''}`,
        );
      for (const { line } of parseNote(note + text).signatures) {
        if (!(await cosignedAt(`${note}${line}\n`, this.key, verifySignature))) continue;
        [this.size, this.cosigned] = [snapshot.size, { snapshot, line: `${line}\n` }];
        return;
      }
      throw new Error('its answer holds no cosignature by the configured key');
    }
    throw new Error('it keeps answering 409');
  }
}

async function readShort({ body }: Response): Promise<string> {
  let bytes = Buffer.alloc(0);
  for await (const chunk of body ?? [])
    if ((bytes = Buffer.concat([bytes, chunk])).length > MAX_ANSWER_BYTES) break;
  return bytes.toString();
}

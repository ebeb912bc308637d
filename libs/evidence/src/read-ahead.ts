import { claimedProof, isObject } from '#hacp';
import { KeyRecord } from '#rules';
import type { VerifySignature } from '#signature';
import type { TreeHead } from '#tlog';
import { parseLine, type ParsedLine } from './bundle-file.js';
import type { BundleOptions } from './bundle-report.js';
import type { Line } from './lines.js';
import { precheckValues, type Prechecked, type PrecheckResults } from './precheck.js';

/** How many batches may wait for their precheck, or for that of an earlier one. */
const MAX_WAITING = 16;

/** A line that is ready for the reader. */
export type ReadyLine = ParsedLine & { prechecked?: Prechecked };

interface Waiting {
  lines: ReadyLine[];
  done: Promise<void>;
  isDone: boolean;
}

/** Parses and prechecks batches of lines, several at a time, and gives them back in their order. */
export class ReadAhead {
  private readonly waiting: Waiting[] = [];
  /** Public keys by id. They are only guesses at which key to try: the audit decides which one counts. */
  private readonly publicKeys = new Map<string, string>();

  constructor(
    private readonly tree: TreeHead,
    private readonly verify: VerifySignature,
    private readonly options: Pick<BundleOptions, 'offload' | 'partyKeys'>,
  ) {
    for (const key of options.partyKeys ?? []) this.noteKey(key);
  }

  async *linesOf(batches: AsyncIterable<Line[]>): AsyncGenerator<ReadyLine[]> {
    try {
      for await (const lines of batches) {
        this.start(lines);
        while (this.waiting[0]?.isDone || this.waiting.length > MAX_WAITING) yield await this.next();
      }
    } catch (error) {
      // The lines before the point where the file broke off may hold a fault, and the earliest fault counts.
      while (this.waiting.length > 0) yield await this.next();
      throw error;
    }
    while (this.waiting.length > 0) yield await this.next();
  }

  private async next(): Promise<ReadyLine[]> {
    const batch = this.waiting.shift();
    await batch?.done;
    return batch?.lines ?? [];
  }

  private start(raw: Line[]): void {
    const lines: ReadyLine[] = [];
    const entries: { line: ReadyLine; text: string; publicKey?: string }[] = [];
    for (const each of raw) {
      const { line, text } = parseLine(each);
      lines.push(line);
      const record = recordIn(line.value);
      if (record) entries.push({ line, text, publicKey: this.guessKey(record) });
    }
    const waiting = { lines, isDone: false, done: Promise.resolve() };
    const asked = entries.map(({ line }) => line);
    const finish = (results: PrecheckResults) => {
      for (const [i, line] of asked.entries()) line.prechecked = results[i];
      waiting.isDone = true;
    };
    const { tree } = this;
    const batch = {
      tree: { size: tree.size, root: Uint8Array.from(tree.root) },
      texts: entries.map(({ text }) => text),
      publicKeys: entries.map(({ publicKey }) => publicKey),
    };
    const offloaded = asked.length > 0 ? this.options.offload?.(batch) : undefined;
    const results =
      offloaded ??
      precheckValues(
        asked.map(({ value }) => value),
        batch,
        this.verify,
      );
    // If a thread fails, its lines count as not prechecked, and the reader checks them in full.
    waiting.done = results.then(finish, () => finish([]));
    this.waiting.push(waiting);
  }

  /** Gives the key that a record seems to be signed with. If the record registers a key, notes it for later ones. */
  private guessKey(record: Record<string, unknown>): string | undefined {
    const id = claimedProof(record)?.verificationMethod;
    if (typeof id === 'string') return this.publicKeys.get(id);
    const key = record.publicKeyJwk && !this.options.partyKeys ? KeyRecord.safeParse(record).data : undefined;
    if (key) this.noteKey(key);
    return undefined;
  }

  private noteKey({ verificationMethod, publicKeyJwk }: KeyRecord): void {
    this.publicKeys.set(verificationMethod, publicKeyJwk.x);
  }
}

const recordIn = (line: unknown): Record<string, unknown> | undefined =>
  isObject(line) && isObject(line.body) && isObject(line.body.record) ? line.body.record : undefined;

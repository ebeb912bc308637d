import { toBase64 } from '#bytes';
import { Refusal, sameJson } from '#hacp';
import { rotationRefusal, signingKeysOf } from '#kinds';
import { Groups, type LedgerRecord, type RotationStep } from '#rules';
import type { VerifySignature } from '#signature';
import type { Checkpoint, Hash } from '#tlog';
import type { BundleStatement, EntryLine } from './bundle-format.js';
import type { KeyHistory } from './key-history.js';
import { rootUpTo } from './leaf-proof.js';
import { checkProofs } from './statement-proofs.js';

/** What a verdict rests on, if the ledger's key is known to have been rotated. */
export interface RotationSummary {
  /** The key in entry 0, which names the log whichever key signs. */
  firstKey: string;
  /** The key that the reader gave, from which the signing key was followed. Absent if only `against` ties it to one. */
  pin?: string;
  /** The steps that the log held when the bundle was made. */
  steps: RotationStep[];
  /** Present if the signing key has since handed over. */
  replacedBy?: string;
  /** Present if it has since ended. Its thief could have signed the bundle, unless `confirmedBy` is present. */
  endedAt?: string;
  /** A later key, which signed a whole log that the bundle was proved to be a part of. */
  confirmedBy?: string;
}

/** Holds a bundle to the rotations that its first line claims, and to those that the verifier knows of. */
export class BundleRotations {
  private entries = 0;
  private readonly logged: { index: number; record: unknown }[] = [];
  /** The steps that name this log's root at some size, by that size. */
  private readonly anchors = new Groups<number, RotationStep>();

  /** The signatures of `claimed` have been checked. */
  constructor(
    private readonly checkpoint: Checkpoint,
    private readonly claimed: RotationStep[],
    private readonly history: KeyHistory,
  ) {
    for (const step of [...claimed, ...history.steps.filter(({ from }) => from === checkpoint.key.text)])
      this.anchors.add(step.size, step);
    this.checkRoot(checkpoint.size, checkpoint.root);
  }

  line(line: EntryLine): void {
    const { index, leaf, body } = line;
    this.entries++;
    if (leaf.kind === 'ledger-key') this.logged.push({ index, record: body?.record });
    if (this.anchors.of(index + 1).length > 0) this.checkRoot(index + 1, rootUpTo(line, this.checkpoint));
  }

  /** Checks that the key counts at the bundle's time. A bad signature by the other key of an overlap shows tampering. */
  async checkClosing(statement: BundleStatement, verify: VerifySignature): Promise<void> {
    const { key, size } = this.checkpoint;
    await checkProofs(
      statement,
      this.history.keys.filter(({ text }) => text !== key.text),
      verify,
    );
    this.history.check(key, { size, asOf: statement.asOf });
  }

  /** Checks that the claimed steps lead from entry 0 to the key that signed. */
  finish({ verifierKey: first, predecessor }: LedgerRecord): RotationSummary | undefined {
    const { claimed, checkpoint, history } = this;
    claimed.forEach((step, i) => {
      const refusal = rotationRefusal(step, { first, rotations: claimed.slice(0, i) });
      if (refusal) throw malformed(`its rotations are out of order: ${refusal.message}`);
      if (step.size >= checkpoint.size)
        throw malformed('it claims a rotation that comes after its checkpoint');
    });
    const { key, next = key } = signingKeysOf({ first, rotations: claimed });
    if (next !== checkpoint.key.text)
      throw malformed(`its first entry and its rotations lead to the key ${next}, which has not signed it`);

    // A successor log keeps its predecessor's entries, whose steps are another log's.
    const own = this.logged.filter(({ index }) => index >= (predecessor?.size ?? 0));
    const isWhole = this.entries === checkpoint.size;
    own.forEach(({ index, record }, i) => {
      const candidates = isWhole ? claimed.slice(i, i + 1) : claimed;
      if (!candidates.some((step) => step.size <= index && (record === undefined || sameJson(step, record))))
        throw malformed(`entry ${index} is a step of a rotation that the first line does not give`);
    });
    if (isWhole && own.length < claimed.length)
      throw malformed('its first line claims a step of a rotation that the log does not hold');

    const later = laterStepsOf(next, history);
    if (claimed.length === 0 && !later) return undefined;
    return { firstKey: first, pin: history.pinOf(next), steps: claimed, ...later };
  }

  private checkRoot(size: number, root?: Hash): void {
    const other = this.anchors.of(size).find((step) => !root || step.root !== toBase64(root));
    if (other)
      throw new Refusal(
        'LOG_FORKED',
        `the ${other.step} to ${other.to} was signed for another history: the two differ at size ${size}`,
      );
  }
}

/** What has become of a key since it signed. */
export function laterStepsOf(
  key: string,
  history: KeyHistory,
): Pick<RotationSummary, 'replacedBy' | 'endedAt'> | undefined {
  const handover = history.steps.find(({ from }) => from === key);
  return handover && { replacedBy: handover.to, endedAt: history.endOf(key)?.asOf };
}

const malformed = (why: string): Refusal => new Refusal('BUNDLE_MALFORMED', why);

import type { Mandate } from '#hacp';
import { Groups } from '../group.js';
import { KeyIndex } from './key-index.js';
import { PackedJson } from './packed-json.js';
import type { Action } from './record.js';

/** As much of an ALLOW as is needed to judge a later use of its nonce. */
export interface Use extends Pick<Action, 'id' | 'index' | 'time' | 'selected'> {
  verifier: string;
  actionDigest: string;
  target?: string;
  leaf?: Mandate;
  /** It says that a person approved it. */
  isReviewed?: boolean;
}

/** JSON writes `undefined` and `NaN` as `null`. The last of the numbers stands for the Mandate. */
type Packed = [string, number, number | null, boolean, string, string, string | null, number, boolean | null];

/** Every use of every nonce. Nearly all are used once, so first uses are kept packed, and only repeats as objects. */
export class UsesByNonce {
  private readonly nonces = new KeyIndex();
  /** Both are by the nonce's position in `nonces`. */
  private readonly firstUses = new PackedJson();
  private readonly laterUses = new Groups<number, Use>();
  private readonly mandateNumbers = new Map<Mandate | undefined, number>();

  add(nonce: string, use: Use): void {
    const position = this.nonces.lastPositionOf(nonce);
    if (position !== undefined) return this.laterUses.add(position, use);
    const { id, index, time, selected, verifier, actionDigest, target, leaf, isReviewed } = use;
    const mandate = this.mandateNumbers.get(leaf) ?? this.mandateNumbers.size;
    this.mandateNumbers.set(leaf, mandate);
    this.nonces.add(nonce);
    this.firstUses.push(
      JSON.stringify([id, index, time, selected, verifier, actionDigest, target, mandate, isReviewed]),
    );
  }

  /** For each nonce that was used more than once, all of its uses. */
  *repeated(): Generator<Use[]> {
    const mandates = [...this.mandateNumbers.keys()];
    for (const [position, later] of this.laterUses) {
      const packed = JSON.parse(this.firstUses.at(position)) as Packed;
      const [id, index, time, selected, verifier, actionDigest, target, mandate, isReviewed] = packed;
      const first = {
        id,
        index,
        selected,
        verifier,
        actionDigest,
        leaf: mandates[mandate],
        isReviewed: !!isReviewed,
      };
      yield [{ ...first, time: time ?? NaN, target: target ?? undefined }, ...later];
    }
  }
}

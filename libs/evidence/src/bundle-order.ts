import { Refusal } from '#hacp';
import { isAction, KeyIndex, type Entry } from '#rules';
import type { EntryLine } from './bundle-format.js';

/** How much JSON text of one action's Receipts may wait for its envelope. */
const MAX_WAITING = 16 * 1024 * 1024;

export interface ActionLine {
  entry: Entry & { kind: 'action-envelope' | 'receipt' };
  selected: boolean;
  /** The envelope's digest, or the one that the Receipt names. */
  actionDigest: string;
  /** Set on a Receipt whose signature an earlier entry has too. */
  isCopy?: boolean;
}

/** The lines of one envelope and its Receipts. */
interface Action {
  digest: string;
  envelope?: ActionLine;
  waiting: ActionLine[];
  waited: number;
  /** The first Receipt's signature. Most actions have no other, and so need no table. */
  firstSignature?: string;
  /** The log index of the first Receipt, and then of each in `laterSignatures`. */
  receiptIndexes: number[];
}

/**
 * Checks that a bundle's lines come in the order that its format demands.
 * The audit reads each line once, so a Receipt that is moved away from its
 * envelope, or ahead of the revocation that it breaks, could hide a violation.
 */
export class BundleOrder {
  private lastAuthority = -1;
  private hasActions = false;
  /** The digests of the envelopes whose lines have begun. */
  private readonly begun = new KeyIndex();
  /** The other distinct signatures among the current action's Receipts. */
  private readonly laterSignatures = new KeyIndex();
  private current?: Action;

  /** `audit` is given each envelope, and then each of its Receipts together with it. */
  constructor(private readonly audit: (line: ActionLine, envelope?: ActionLine) => void) {}

  entry({ index, leaf: { kind }, body }: EntryLine): void {
    if ((kind === 'ledger') !== (index === 0))
      throw new Refusal('BUNDLE_MALFORMED', 'entry 0, and no other, describes the ledger');
    // A withheld entry is looked at only once all lines are read, so it may stand anywhere.
    if (!body || isAction(kind)) return;
    this.expectNoActionYet();
    if (index < this.lastAuthority) throw outOfOrder(`entry ${index} follows entry ${this.lastAuthority}`);
    this.lastAuthority = index;
  }

  expectNoActionYet(): void {
    if (this.hasActions) throw outOfOrder('only envelopes and Receipts may follow the first of them');
  }

  /** Within one action, lines may come in any order: the first release could put a Receipt ahead of its envelope. */
  action(line: ActionLine): void {
    const { kind, record, index } = line.entry;
    const action = this.actionOf(line.actionDigest, index);
    if (kind === 'action-envelope') {
      if (action.envelope || action.waited > MAX_WAITING) throw apart(index);
      action.envelope = line;
      this.audit(line);
      return this.flush();
    }
    // Of a Receipt that is logged twice, only the copy that is read first is judged, so that must be the original.
    const first = (action.receiptIndexes[this.numberOf(record.proof.proofValue, action)] ??= index);
    if (index < first) throw outOfOrder(`entry ${index} follows a later copy of itself`);
    action.waiting.push(index === first ? line : { ...line, isCopy: true });
    if (action.envelope || (action.waited += JSON.stringify(record).length) > MAX_WAITING) this.flush();
  }

  /** Passes on the Receipts that still wait for an envelope. Call it after the last line. */
  flush(): void {
    for (const line of this.current?.waiting.splice(0) ?? []) this.audit(line, this.current?.envelope);
  }

  /** Numbers an action's distinct signatures from 0. */
  private numberOf(signature: string, action: Action): number {
    if ((action.firstSignature ??= signature) === signature) return 0;
    return 1 + (this.laterSignatures.lastPositionOf(signature) ?? this.laterSignatures.add(signature));
  }

  private actionOf(digest: string, index: number): Action {
    if (digest === this.current?.digest) return this.current;
    if (!this.begun.addIfNew(digest)) throw apart(index);
    this.flush();
    this.hasActions = true;
    this.laterSignatures.truncate(0);
    return (this.current = { digest, waiting: [], waited: 0, receiptIndexes: [] });
  }
}

const outOfOrder = (how: string): Refusal =>
  new Refusal('BUNDLE_MALFORMED', `the lines are out of order: ${how}`);

const apart = (index: number): Refusal =>
  outOfOrder(`entry ${index} stands apart from the rest of its action`);

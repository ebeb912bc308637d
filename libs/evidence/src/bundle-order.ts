import { Refusal, type ExtensionType } from '#hacp';
import { isAction, isExtension, KeyIndex, type Entry } from '#rules';
import type { EntryLine } from './bundle-format.js';

/** How much JSON text of one action's Receipts may wait for its envelope. */
const MAX_WAITING = 16 * 1024 * 1024;

export type ActionEntry = Entry & { kind: 'action-envelope' | 'receipt' | ExtensionType };

export interface ActionLine {
  entry: ActionEntry;
  selected: boolean;
  /** The envelope's digest, or the one that the record names. */
  actionDigest: string;
  /** Set on a Receipt whose signature an earlier entry has too. */
  isCopy?: boolean;
}

/** The lines of one envelope, its extension records and its Receipts. */
interface Action {
  digest: string;
  envelope?: ActionLine;
  waiting: ActionLine[];
  waited: number;
  /** The log index of the last extension record. */
  lastExtension?: number;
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

  /** `audit` is given each envelope, and then, together with it, its extension records in log order and its Receipts. */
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
    if (this.hasActions) throw outOfOrder('only the entries of actions may follow the first of them');
  }

  /** An envelope and its Receipts may come in any order: the first release could put a Receipt ahead of its envelope. */
  action(line: ActionLine): void {
    const { entry } = line;
    const action = this.actionOf(line.actionDigest, entry.index);
    if (isExtension(entry)) return this.extension(line, action);
    const { kind, record, index } = entry;
    if (kind === 'action-envelope') {
      if (action.envelope || action.waited > MAX_WAITING || action.lastExtension !== undefined)
        throw apart(index);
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

  /** Only the first outcome or review counts, and a review changes how a Receipt is judged, so their place is fixed. */
  private extension(line: ActionLine, action: Action): void {
    const { index } = line.entry;
    if (action.receiptIndexes.length > 0) throw outOfOrder(`entry ${index} follows a Receipt of its action`);
    if (index < (action.lastExtension ?? -1))
      throw outOfOrder(`entry ${index} follows entry ${action.lastExtension}`);
    action.lastExtension = index;
    this.audit(line, action.envelope);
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

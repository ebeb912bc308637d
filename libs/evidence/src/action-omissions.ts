import { decisionIdOf, isUnderAny, receiversOf, selectableOf, type Entry, type Selectable } from '#rules';
import type { BundleHoldings } from './bundle-holdings.js';
import type { ActionLine } from './bundle-order.js';
import type { LogPrefix } from './log-prefix.js';
import type { Omissions } from './omissions.js';

/** One action, as far as the bundle's reader may see it. */
interface OpenAction {
  digest: string;
  /** The envelope, whether or not the reader may see it. */
  logged?: Entry & { kind: 'action-envelope' };
  envelope?: Entry & { kind: 'action-envelope' };
  receipts: Entry[];
  receivers: Set<string>;
  /** It has an extension record, and the bundle holds its envelope. */
  isOwedWhole?: boolean;
}

const COUNTS = "counts against the totals of a selected action's chain";
const WHOLE = 'belongs to an action that the bundle holds';

/** Works out which entries of the log's actions a bundle had to hold. Call `see` with each, in a bundle's order. */
export class ActionOmissions {
  private readonly decisionsOfAllows: Set<string>;
  private open?: OpenAction;

  constructor(
    private readonly omissions: Omissions,
    private readonly log: LogPrefix,
    private readonly bundle: BundleHoldings,
  ) {
    this.decisionsOfAllows = bundle.decisionsOfAllows(log.find);
  }

  see({ entry, actionDigest: digest }: ActionLine): void {
    if (this.open?.digest !== digest) this.closeAction();
    const action = (this.open ??= { digest, receipts: [], receivers: new Set() });
    if (entry.kind === 'action-envelope') {
      action.logged = entry;
      if (this.log.maySee(entry, { digest })) action.envelope = entry;
    } else if (this.log.maySee(entry, { envelope: action.logged?.record })) {
      for (const receiver of receiversOf(entry)) action.receivers.add(receiver);
      if (entry.kind === 'receipt') action.receipts.push(entry);
      else this.checkExtension(entry, action);
    }
  }

  /** Call it after the last entry. */
  closeAction(): void {
    if (this.open) this.checkEnvelopeAndReceipts(this.open);
    this.open = undefined;
  }

  /** Each is checked as it is read, since anyone can sign any number of them. */
  private checkExtension(entry: Entry, action: OpenAction): void {
    const { omissions, bundle } = this;
    const { envelope } = action;
    const selectable = selectableOf(entry, { envelope: envelope?.record });
    action.isOwedWhole = envelope && bundle.holds(envelope.index, 'body');
    if (omissions.selects(selectable)) omissions.needMatch(entry, selectable);
    else if (
      entry.kind === 'reservation' &&
      isUnderAny(bundle.budgets.reservations, selectable.refs, this.log.find)
    )
      omissions.needEvidence(entry, COUNTS, selectable.refs);
    else if (action.isOwedWhole) omissions.needEvidence(entry, WHOLE, selectable.refs);
    else return;
    this.needEnvelope(action, entry);
  }

  private checkEnvelopeAndReceipts(action: OpenAction): void {
    const { omissions } = this;
    const { digest, envelope, receivers } = action;
    const own = envelope && selectableOf(envelope, { digest, receivers: [...receivers] });
    const isEnvelopeSelected = own !== undefined && omissions.selects(own);
    if (envelope && isEnvelopeSelected) omissions.needMatch(envelope, own);

    const receipts = action.receipts.map((entry) => {
      const selectable = selectableOf(entry, { envelope: envelope?.record });
      return { entry, selectable, isSelected: omissions.selects(selectable) };
    });
    const lastAllow = receipts
      .filter(({ isSelected, selectable }) => isSelected && selectable.verdict === 'ALLOW')
      .reduce((last, { entry }) => Math.max(last, entry.index), -1);
    for (const { entry, selectable, isSelected } of receipts) {
      const { verdict, refs } = selectable;
      if (isSelected) omissions.needMatch(entry, selectable);
      else if (
        verdict === 'ALLOW' &&
        (entry.index < lastAllow || this.precedesAnAllow(entry.index, selectable))
      )
        omissions.needEvidence(entry, 'is an earlier ALLOW, which may show a replay', refs);
      else if (verdict === 'ALLOW' && isUnderAny(this.bundle.budgets.allows, refs, this.log.find))
        omissions.needEvidence(entry, COUNTS, refs);
      else if (isEnvelopeSelected) omissions.needEvidence(entry, 'answers a selected envelope', refs);
      else if (action.isOwedWhole) omissions.needEvidence(entry, WHOLE, refs);
      else continue;
      this.needEnvelope(action, entry);
    }
  }

  private needEnvelope({ envelope }: OpenAction, { index }: Entry): void {
    if (envelope) this.omissions.needEvidence(envelope, `is the envelope of entry ${index}`);
  }

  /** Whether an ALLOW came before a selected one under its Decision, by the log or by the receivers' clocks. */
  private precedesAnAllow(index: number, { refs, claimed }: Selectable): boolean {
    const { lastAllow } = this.bundle;
    const links = refs.flatMap((ref) => this.log.find(ref) ?? []);
    return (
      (index < lastAllow.index || claimed <= lastAllow.time) &&
      links.some((link) => this.decisionsOfAllows.has(decisionIdOf(link)))
    );
  }
}

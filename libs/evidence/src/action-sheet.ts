import { digestOf, formatAmount, type ActionEnvelope } from '#hacp';
import {
  amountOf,
  claimedTimeOf,
  groupBy,
  Groups,
  involves,
  isExtension,
  leadsTo,
  linkOf,
  summarizeAction,
  unique,
  type ActionSummary,
  type Entry,
  type Filters,
  type Finding,
  type FindingCode,
  type Link,
  type Money,
} from '#rules';
import { ActionEnding } from './action-ending.js';
import type { BundleObserver } from './bundle-report.js';
import { MoneySums } from './money-sums.js';

/** One action. A member is absent where the bundle does not say. */
export interface ActionRow extends ActionSummary {
  /** The Receipt's `evaluatedAt`, or else the envelope's `createdAt`, in UTC. */
  time: string;
  /**
   * The amount on an envelope's first ALLOW, and absent on every other row, so that it adds up by currency. The outcome
   * `FAILED` makes it 0, and a final amount replaces it.
   */
  charged?: string;
  /** `SUCCEEDED`, `FAILED` or `UNKNOWN`, on the first ALLOW or, if a reserved action has none, on its last row. */
  outcome?: string;
  findings: FindingCode[];
  receiptId?: string;
  /** The log index of the Receipt, or else of the envelope. */
  index: number;
}

export const ACTION_COLUMNS = [
  'time',
  'principal',
  'agent',
  'receiver',
  'action',
  'target',
  'amount',
  'currency',
  'charged',
  'verdict',
  'outcome',
  'findings',
  'decisionId',
  'mandateId',
  'receiptId',
  'index',
] as const satisfies readonly (keyof ActionRow)[];

export interface Sheet {
  /** In log order. */
  rows: ActionRow[];
  /** The exact sum of `charged` in each currency, and the number of rows that it adds up. */
  totals: { currency: string; charged: string; actions: number }[];
  /** The first ALLOWs that no total includes, since their envelope is absent or states no amount that can be read. */
  withoutAmount: number;
  /** What the rows' actions hold that are reserved, have no ALLOW and have not failed. They may have run, and nothing charges them. */
  reserved: { currency: string; amount: string; actions: number }[];
  reservedWithoutAmount: number;
}

const NONE: readonly number[] = [];

/** The lines of one action, while they are being read. */
interface OpenAction {
  digest: string;
  envelope?: { record: ActionEnvelope; index: number };
  /** The envelope's own row, if it is selected. */
  envelopeRow?: ActionRow;
  receiptRows: ActionRow[];
  signatures: Set<string>;
  firstAllow: number;
  ending: ActionEnding;
  /** The log indexes of each verifier's reservation and outcomes. */
  followUps: Groups<string, number>;
  /** Whether one of its Receipts names another Mandate than its envelope does. */
  isMismatch?: boolean;
}

/**
 * Turns a bundle into a row for each selected Receipt, and for each selected envelope without one. It keeps every row
 * in memory.
 *
 * @example
 * const observer = new ActionSheet();
 * const report = await verifyBundle(createReadStream('audit.ndjson'), trust, { observer });
 * if (report.authentic) console.table(observer.finish(report.findings, report.summary.query).totals);
 */
export class ActionSheet implements BundleObserver {
  private readonly links = new Map<string, Link>();
  /** Each row, with the other entries whose findings it shows. */
  private readonly rows: { row: ActionRow; envelopeIndex?: number; followUps: readonly number[] }[] = [];
  /** The first ALLOWs, each with its cost and, if the Receipt names another, its envelope's Mandate. */
  private readonly charges: { row: ActionRow; money?: Money; otherRef?: string }[] = [];
  private readonly reserved = new MoneySums();
  private open?: OpenAction;

  entry(entry: Entry, selected: boolean): void {
    if (entry.kind === 'decision' || entry.kind === 'mandate') {
      this.links.set(entry.record.id, linkOf(entry.record));
    } else if (entry.kind === 'action-envelope') {
      const action = this.actionOf(digestOf(entry.record));
      action.envelope = entry;
      if (selected) action.envelopeRow = this.rowOf(entry, action);
    } else if (isExtension(entry)) {
      const action = this.actionOf(entry.record.actionDigest);
      action.ending.see(entry);
      if (entry.kind !== 'review') action.followUps.add(entry.record.verifier, entry.index);
    } else if (entry.kind === 'receipt') {
      const { actionDigest, proof, verdict } = entry.record;
      const action = this.actionOf(actionDigest);
      // As in the audit, a Receipt that is logged twice counts once.
      if (action.signatures.has(proof.proofValue)) return;
      action.signatures.add(proof.proofValue);
      action.ending.see(entry);
      // An ALLOW outside the query counts too, or an envelope that was allowed in two periods would be charged in both.
      if (verdict === 'ALLOW') action.firstAllow = Math.min(action.firstAllow, entry.index);
      action.isMismatch ||= entry.record.mandateRef !== action.envelope?.record.mandateRef;
      if (selected) action.receiptRows.push(this.rowOf(entry, action));
    }
  }

  status(): void {
    // No column depends on a signed status.
  }

  /** Call it with the findings and the query of a report that says `authentic`. Until then, nothing that was read is proved. */
  finish(findings: readonly Finding[], query: Filters = {}): Sheet {
    this.closeAction();
    const sums = this.charge(query);
    const findingsAt = groupBy(findings, ({ index }) => index);
    const codesAt = (index?: number) =>
      index === undefined ? [] : findingsAt.of(index).map(({ code }) => code);
    // A receiver's rows share one list, which is looked up once, however many Receipts and outcomes it has sent.
    const codesOfList = new Map<readonly number[], FindingCode[]>();
    for (const { followUps } of this.rows)
      if (!codesOfList.has(followUps)) codesOfList.set(followUps, unique(followUps.flatMap(codesAt)));
    return {
      rows: this.rows
        .map(({ row, envelopeIndex, followUps }) => ({
          ...row,
          findings: unique([
            ...codesAt(row.index),
            ...codesAt(envelopeIndex),
            ...(codesOfList.get(followUps) ?? []),
          ]),
        }))
        .sort((a, b) => a.index - b.index),
      ...sums,
      reserved: this.reserved.byCurrency(),
      reservedWithoutAmount: this.reserved.withoutAmount,
    };
  }

  private rowOf(entry: Entry, { envelope }: OpenAction): ActionRow {
    const receipt = entry.kind === 'receipt' ? entry.record : undefined;
    return {
      time: inUtc(claimedTimeOf(entry)),
      ...summarizeAction({ envelope: envelope?.record, receipt }, (id) => this.links.get(id)),
      findings: [],
      receiptId: receipt?.id,
      index: entry.index,
    };
  }

  private actionOf(digest: string): OpenAction {
    if (this.open?.digest === digest) return this.open;
    this.closeAction();
    return (this.open = {
      digest,
      receiptRows: [],
      signatures: new Set(),
      firstAllow: Infinity,
      ending: new ActionEnding(),
      followUps: new Groups(),
    });
  }

  /** The ledger chooses the order of an action's Receipts, so the first ALLOW is known only after the last of them. */
  private closeAction(): void {
    if (!this.open) return;
    const { envelope, envelopeRow, receiptRows, firstAllow, isMismatch, ending, followUps } = this.open;
    this.open = undefined;
    const rows = receiptRows.length === 0 && envelopeRow ? [envelopeRow] : receiptRows;
    if (envelopeRow) envelopeRow.receiver = ending.reserver;
    for (const row of rows) {
      const isAboutTheRun = row.verdict === 'ALLOW' || firstAllow === Infinity;
      const own = isAboutTheRun && row.receiver !== undefined ? followUps.get(row.receiver) : undefined;
      this.rows.push({ row, envelopeIndex: envelope?.index, followUps: own ?? NONE });
    }

    const { result, cost } = ending.of(envelope?.record);
    const asked = envelope && amountOf(envelope.record);
    const money = asked && { ...asked, value: cost ?? asked.value };
    const allowed = rows.find(({ index }) => index === firstAllow);
    if (allowed) {
      allowed.outcome = result;
      this.charges.push({
        row: allowed,
        money,
        otherRef: isMismatch ? envelope?.record.mandateRef : undefined,
      });
    } else if (firstAllow === Infinity && ending.reserver !== undefined && rows.length > 0) {
      rows.reduce((last, row) => (row.index > last.index ? row : last)).outcome = result;
      if (result !== 'FAILED') this.reserved.add(money);
    }
  }

  private charge(query: Filters): Pick<Sheet, 'totals' | 'withoutAmount'> {
    const find = (id: string) => this.links.get(id);
    const sums = new MoneySums();
    for (const { row, money, otherRef } of this.charges) {
      // A Receipt that names the wrong Mandate is selected for both, and the money was spent under the envelope's.
      const refs = otherRef === undefined ? undefined : [otherRef];
      if (
        refs &&
        !(
          leadsTo(query, refs, find) &&
          involves({ principal: query.principal }, { kind: 'receipt', refs }, find)
        )
      )
        continue;
      sums.add(money);
      if (money) row.charged = formatAmount(money.value);
    }
    return {
      totals: sums
        .byCurrency()
        .map(({ currency, amount, actions }) => ({ currency, charged: amount, actions })),
      withoutAmount: sums.withoutAmount,
    };
  }
}

function inUtc(time: string): string {
  const ms = Date.parse(time);
  return Number.isNaN(ms) ? time : new Date(ms).toISOString();
}

import { digestOf, formatAmount, type ActionEnvelope, type Amount } from '#hacp';
import {
  amountOf,
  claimedTimeOf,
  groupBy,
  involves,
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
import type { BundleObserver } from './bundle-report.js';

/** One action. A member is absent where the bundle does not say. */
export interface ActionRow extends ActionSummary {
  /** The Receipt's `evaluatedAt`, or else the envelope's `createdAt`, in UTC. */
  time: string;
  /** The amount on an envelope's first ALLOW, and absent on every other row, so that it adds up by currency. */
  charged?: string;
  /** How the action ended. No kind of record says so yet. */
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
}

/** The lines of one envelope and its Receipts, while they are being read. */
interface OpenAction {
  digest: string;
  envelope?: { record: ActionEnvelope; index: number };
  /** The envelope's own row, if it is selected. */
  envelopeRow?: ActionRow;
  receiptRows: ActionRow[];
  signatures: Set<string>;
  firstAllow: number;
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
  private readonly rows: { row: ActionRow; envelopeIndex?: number }[] = [];
  /** The first ALLOWs, each with its envelope's amount and, if the Receipt names another, its envelope's Mandate. */
  private readonly charges: { row: ActionRow; money?: Money; otherRef?: string }[] = [];
  private open?: OpenAction;

  entry(entry: Entry, selected: boolean): void {
    if (entry.kind === 'decision' || entry.kind === 'mandate') {
      this.links.set(entry.record.id, linkOf(entry.record));
    } else if (entry.kind === 'action-envelope') {
      const action = this.actionOf(digestOf(entry.record));
      action.envelope = entry;
      if (selected) action.envelopeRow = this.rowOf(entry, action);
    } else if (entry.kind === 'receipt') {
      const { actionDigest, proof, verdict } = entry.record;
      const action = this.actionOf(actionDigest);
      // As in the audit, a Receipt that is logged twice counts once.
      if (action.signatures.has(proof.proofValue)) return;
      action.signatures.add(proof.proofValue);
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
    return {
      rows: this.rows
        .map(({ row, envelopeIndex }) => ({
          ...row,
          findings: unique([...codesAt(row.index), ...codesAt(envelopeIndex)]),
        }))
        .sort((a, b) => a.index - b.index),
      ...sums,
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
    return (this.open = { digest, receiptRows: [], signatures: new Set(), firstAllow: Infinity });
  }

  /** The ledger chooses the order of an action's Receipts, so the first ALLOW is known only after the last of them. */
  private closeAction(): void {
    if (!this.open) return;
    const { envelope, envelopeRow, receiptRows, firstAllow, isMismatch } = this.open;
    this.open = undefined;
    for (const row of receiptRows.length === 0 && envelopeRow ? [envelopeRow] : receiptRows) {
      const ref = envelope?.record.mandateRef;
      if (row.index === firstAllow)
        this.charges.push({
          row,
          money: envelope && amountOf(envelope.record),
          otherRef: isMismatch ? ref : undefined,
        });
      this.rows.push({ row, envelopeIndex: envelope?.index });
    }
  }

  private charge(query: Filters): Omit<Sheet, 'rows'> {
    const find = (id: string) => this.links.get(id);
    const totals = new Map<string, { sum: Amount; actions: number }>();
    let withoutAmount = 0;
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
      if (!money) {
        withoutAmount++;
        continue;
      }
      const { sum = 0n, actions = 0 } = totals.get(money.currency) ?? {};
      totals.set(money.currency, { sum: sum + money.value, actions: actions + 1 });
      row.charged = row.amount;
    }
    const sorted = [...totals].sort(([a], [b]) => (a < b ? -1 : 1));
    return {
      totals: sorted.map(([currency, { sum, actions }]) => ({
        currency,
        charged: formatAmount(sum),
        actions,
      })),
      withoutAmount,
    };
  }
}

function inUtc(time: string): string {
  const ms = Date.parse(time);
  return Number.isNaN(ms) ? time : new Date(ms).toISOString();
}

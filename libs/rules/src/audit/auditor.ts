import { digestOf, type ActionEnvelope, type Receipt } from '#hacp';
import { linksOf } from '../chain.js';
import { unique } from '../group.js';
import { ActionGroup, type ActionEntry } from './action-group.js';
import type { ActionHistory, OutcomeEntry, ReceiptEntry, ReservationEntry } from './action-history.js';
import { claimOfAllow } from './budget-findings.js';
import { budgetStepsOf } from './budget-steps.js';
import { BundleBudgets, type AuditedUsage } from './bundle-budgets.js';
import { erasedChainFindings } from './erased-chain-findings.js';
import { finding, NOT_REPLAYED, type Finding } from './finding.js';
import {
  answers,
  isInDoubt,
  isReservationAnswered,
  receiptFindings,
  unansweredFinding,
  type ChainStanding,
} from './judge-action.js';
import { judgeExtension } from './judge-extension.js';
import { KeyIndex } from './key-index.js';
import { NonceUses } from './nonce-uses.js';
import { actionOf, mandateRefOf, type Action, type AuditFacts } from './record.js';
import { ChainUnderAudit } from './replay-allow.js';
import { Totals } from './totals.js';

export { WITHHELD } from './revocation-findings.js';

export interface AuditOptions {
  /** How long after a revocation could be known a receiver may still have missed it. */
  graceMs: number;
  /** A receiver's own list of the Receipts that it issued. */
  expected?: readonly Receipt[];
}

export interface AuditResult {
  findings: Finding[];
  /** The ALLOWs under audit, and those on which every check could be run. */
  allows: number;
  replayed: number;
  /** For each Decision and Mandate with a total, in log order. It covers the entries that were seen, selected or not. */
  usage: AuditedUsage[];
}

/**
 * Judges whether each ALLOW and reservation should have been given. Call `see` with the entries of one action together,
 * in any order that has the envelope before its Receipts. The actions may come in any order.
 */
export class Auditor {
  private readonly result: Omit<AuditResult, 'usage'> = { findings: [], allows: 0, replayed: 0 };
  private readonly chains = new Map<string, ChainStanding>();
  private readonly nonces: NonceUses;
  private readonly totals = new Totals();
  private readonly budgets = new BundleBudgets();
  /** The signatures of the Receipts so far. Each is judged once, so a ledger cannot fake a replay by logging one twice. */
  private readonly seen = new KeyIndex();
  private readonly expected: Map<string, Receipt>;
  private readonly unexpected: Finding[] = [];
  private readonly listedVerifiers: Set<string>;
  private group?: ActionGroup;

  constructor(
    private readonly facts: AuditFacts,
    private readonly options: AuditOptions,
  ) {
    this.nonces = new NonceUses(facts);
    this.expected = new Map(options.expected?.map((receipt) => [digestOf(receipt), receipt]));
    this.listedVerifiers = new Set(options.expected?.map(({ verifier }) => verifier));
  }

  /** A caller that already has an envelope's `digestOf` may pass it, to save the work. */
  see(entry: ActionEntry, selected: boolean, digest?: string): void {
    if (entry.kind === 'action-envelope') {
      const { record, index } = entry;
      this.groupOf(digest ?? digestOf(record)).envelope = { record, index, selected };
      return;
    }
    const group = this.groupOf(entry.record.actionDigest);
    if (entry.kind === 'receipt') this.seeReceipt(entry, selected, group);
    else group.add(entry, selected);
  }

  /** Gives all findings, with any `others`, violations first and then in log order. */
  finish(others: readonly Finding[] = []): AuditResult {
    this.closeGroup();
    const links = [...(this.facts.links?.values() ?? [])];
    const budgets = this.budgets.finish(links.filter(({ id }) => this.facts.closerOf?.(id) === undefined));
    const absent = [...this.expected.values()].map((receipt) =>
      finding(
        'RECEIPT_NOT_IN_BUNDLE',
        receipt,
        [receipt.mandateRef],
        `Receipt ${receipt.id} is on the receiver's list and not in the bundle: it never reached the ledger in this form, or lies outside the bundle's scope.`,
      ),
    );
    const findings = [
      ...this.result.findings,
      ...this.unexpected,
      ...this.nonces.findings(),
      ...this.totals.findings(),
      ...budgets.findings,
      ...absent,
      ...others,
    ];
    findings.sort(
      (a, b) =>
        Number(b.severity === 'violation') - Number(a.severity === 'violation') ||
        (a.index ?? Infinity) - (b.index ?? Infinity) ||
        0,
    );
    return { ...this.result, findings, usage: budgets.usage };
  }

  private groupOf(digest: string): ActionGroup {
    if (this.group?.digest !== digest) this.closeGroup();
    return (this.group ??= new ActionGroup(digest));
  }

  private seeReceipt(entry: ReceiptEntry, selected: boolean, group: ActionGroup): void {
    const { record: receipt } = entry;
    if (!this.seen.addIfNew(receipt.proof.proofValue)) return;
    const envelope = group.envelope?.record;
    const action = actionOf(entry, envelope, selected);
    if (envelope) {
      group.isAnswered ||= answers(receipt, envelope, this.facts);
      group.add(entry, selected);
    }
    if (!envelope || receipt.verdict !== 'ALLOW') this.judgeReceipt(action);
    const unexpected = this.reconcile(action);
    if (selected) this.unexpected.push(...unexpected);
  }

  private closeGroup(): void {
    const { envelope, history, waiting, isAnswered } = this.group ?? {};
    this.group = undefined;
    if (!envelope || !history || !waiting) return;
    const { record, index } = envelope;
    const isClosed = this.facts.closerOf?.(record.mandateRef) !== undefined;
    for (const { entry, selected } of waiting)
      if (entry.kind === 'receipt') this.judgeReceipt(actionOf(entry, record, selected, history));
      else if (!isClosed && (selected || envelope.selected)) this.judgeExtension(entry, record, history);
    if (isClosed) return;
    for (const handling of unique(waiting.map(({ entry }) => history.handlingBy(entry.record.verifier))))
      if (handling)
        this.budgets.steps.push(
          ...budgetStepsOf(envelope, handling, this.standingOf(record.mandateRef).under, this.facts),
        );
    if (envelope.selected && !(isReservationAnswered(history) ?? isAnswered))
      this.result.findings.push(unansweredFinding(record, index, history));
  }

  private judgeReceipt(action: Action): void {
    const closer = this.facts.closerOf?.(mandateRefOf(action));
    if (closer !== undefined) return this.passOver(action, closer);
    const chain = action.receipt.verdict === 'ALLOW' ? this.count(action) : undefined;
    if (!action.selected) return;
    const findings = receiptFindings(action, chain, this.facts, this.options.graceMs);
    this.result.findings.push(...findings);
    if (!chain) return;
    const claim = claimOfAllow(action, chain.under, this.facts);
    if (claim) this.budgets.claims.push(claim);
    this.result.allows++;
    if (!findings.some(({ code }) => NOT_REPLAYED.includes(code))) this.result.replayed++;
  }

  /** Counts a Receipt under an erased chain among those that could not be judged. */
  private passOver(action: Action, closer: number): void {
    if (!action.selected) return;
    this.result.findings.push(...erasedChainFindings(action, closer));
    if (action.receipt.verdict === 'ALLOW') this.result.allows++;
  }

  private judgeExtension(
    entry: ReservationEntry | OutcomeEntry,
    envelope: ActionEnvelope,
    history: ActionHistory,
  ): void {
    const chain = this.standingOf(envelope.mandateRef);
    const { findings, claim } = judgeExtension(entry, { envelope, history }, chain, this.facts);
    this.result.findings.push(...findings);
    if (claim) this.budgets.claims.push(claim);
  }

  /** Counts an ALLOW among the uses of its nonce and against its chain's `maxAmount`, and gives that chain. */
  private count(action: Action): ChainStanding {
    const chain = this.standingOf(mandateRefOf(action));
    if (!isInDoubt(action, this.facts)) this.nonces.add(action, chain.under.leaf);
    this.totals.add(action, chain.under.chain);
    return chain;
  }

  private standingOf(mandateRef: string): ChainStanding {
    let known = this.chains.get(mandateRef);
    if (!known) {
      known = {
        under: new ChainUnderAudit(this.facts.chain(mandateRef)),
        cutoffs: this.facts.cutoffsOf(mandateRef),
      };
      // Receipts can name any number of Mandates that do not exist, so those are not cached.
      if (linksOf(known.under.chain).length > 0) this.chains.set(mandateRef, known);
    }
    return known;
  }

  private reconcile(action: Action): Finding[] {
    const { verifier } = action.receipt;
    if (!this.listedVerifiers.has(verifier) || this.expected.delete(digestOf(action.receipt))) return [];
    return [
      finding(
        'RECEIPT_NOT_EXPECTED',
        action,
        [],
        `Receipt ${action.id} is signed by ${verifier} and is not on its list: the list is partial, or someone else has its key.`,
      ),
    ];
  }
}

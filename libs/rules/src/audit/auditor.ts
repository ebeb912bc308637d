import { digestOf, type ActionEnvelope, type Receipt } from '#hacp';
import { linksOf } from '../chain.js';
import type { Entry } from '../entry.js';
import { finding, NOT_REPLAYED, type Finding } from './finding.js';
import {
  answers,
  isInDoubt,
  receiptFindings,
  unansweredFinding,
  type ChainStanding,
} from './judge-action.js';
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
}

/** Judges whether each ALLOW should have been given. Call `see` with each envelope, and then with its Receipts. */
export class Auditor {
  private readonly result: AuditResult = { findings: [], allows: 0, replayed: 0 };
  private readonly chains = new Map<string, ChainStanding>();
  private readonly nonces: NonceUses;
  private readonly totals = new Totals();
  /** The signatures of the Receipts so far. Each is judged once, so a ledger cannot fake a replay by logging one twice. */
  private readonly seen = new KeyIndex();
  private readonly expected: Map<string, Receipt>;
  private readonly listedVerifiers: Set<string>;
  private current?: { envelope: ActionEnvelope; digest: string; index: number; awaitsReceipt: boolean };

  constructor(
    private readonly facts: AuditFacts,
    private readonly options: AuditOptions,
  ) {
    this.nonces = new NonceUses(facts);
    this.expected = new Map(options.expected?.map((receipt) => [digestOf(receipt), receipt]));
    this.listedVerifiers = new Set(options.expected?.map(({ verifier }) => verifier));
  }

  /** A caller that already has an envelope's `digestOf` may pass it, to save the work. */
  see(entry: Entry & { kind: 'action-envelope' | 'receipt' }, selected: boolean, digest?: string): void {
    if (entry.kind === 'action-envelope') {
      this.closeEnvelope();
      const { record: envelope, index } = entry;
      this.current = { envelope, digest: digest ?? digestOf(envelope), index, awaitsReceipt: selected };
      return;
    }
    const { record: receipt } = entry;
    if (!this.seen.addIfNew(receipt.proof.proofValue)) return;
    const envelope = this.current?.digest === receipt.actionDigest ? this.current.envelope : undefined;
    if (envelope && this.current?.awaitsReceipt)
      this.current.awaitsReceipt = !answers(receipt, envelope, this.facts);
    const action = actionOf(entry, envelope, selected);
    const chain = receipt.verdict === 'ALLOW' ? this.count(action) : undefined;
    const unexpected = this.reconcile(action);
    if (!selected) return;
    const findings = [...receiptFindings(action, chain, this.facts, this.options.graceMs), ...unexpected];
    this.result.findings.push(...findings);
    if (receipt.verdict !== 'ALLOW') return;
    this.result.allows++;
    if (!findings.some(({ code }) => NOT_REPLAYED.includes(code))) this.result.replayed++;
  }

  /** Gives all findings, with any `others`, violations first and then in log order. */
  finish(others: readonly Finding[] = []): AuditResult {
    this.closeEnvelope();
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
      ...this.nonces.findings(),
      ...this.totals.findings(),
      ...absent,
      ...others,
    ];
    findings.sort(
      (a, b) =>
        Number(b.severity === 'violation') - Number(a.severity === 'violation') ||
        (a.index ?? Infinity) - (b.index ?? Infinity) ||
        0,
    );
    return { ...this.result, findings };
  }

  private closeEnvelope(): void {
    if (this.current?.awaitsReceipt)
      this.result.findings.push(unansweredFinding(this.current.envelope, this.current.index));
    this.current = undefined;
  }

  /** Counts an ALLOW among the uses of its nonce and in its chain's totals, and gives that chain. */
  private count(action: Action): ChainStanding {
    const mandateRef = mandateRefOf(action);
    let known = this.chains.get(mandateRef);
    if (!known) {
      known = {
        under: new ChainUnderAudit(this.facts.chain(mandateRef)),
        cutoffs: this.facts.cutoffsOf(mandateRef),
      };
      // Receipts can name any number of Mandates that do not exist, so those are not cached.
      if (linksOf(known.under.chain).length > 0) this.chains.set(mandateRef, known);
    }
    if (!isInDoubt(action, this.facts)) this.nonces.add(action, known.under.leaf);
    this.totals.add(action, known.under.chain);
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

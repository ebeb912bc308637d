import { cut, digestOf, type ActionEnvelope, type Receipt } from '#hacp';
import { linksOf } from '../chain.js';
import type { Entry } from '../entry.js';
import type { Cutoff } from '../feed-item.js';
import { mayHaveReceived } from './audience.js';
import { finding, NOT_REPLAYED, type Finding } from './finding.js';
import { KeyIndex } from './key-index.js';
import { NonceUses } from './nonce-uses.js';
import type { Action, AuditFacts } from './record.js';
import { ChainUnderAudit, replayAllow } from './replay-allow.js';
import { revocationFindings } from './revocation-findings.js';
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
  private readonly chains = new Map<string, { under: ChainUnderAudit; cutoffs: Cutoff[] }>();
  private readonly nonces: NonceUses;
  private readonly totals = new Totals();
  /** The signatures of the Receipts so far. Each is judged once, so a ledger cannot fake a replay by logging one twice. */
  private readonly seen = new KeyIndex();
  /** The log indexes of the Receipts that a thief may have signed. */
  private readonly inDoubt = new KeyIndex();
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
    const { record: receipt, index, recordedAt } = entry;
    if (!this.seen.addIfNew(receipt.proof.proofValue)) return;
    const envelope = this.current?.digest === receipt.actionDigest ? this.current.envelope : undefined;
    if (envelope && this.current?.awaitsReceipt)
      this.current.awaitsReceipt =
        receipt.verdict !== 'ALLOW' && !mayHaveReceived(receipt.verifier, envelope, this.facts);
    const action = {
      id: receipt.id,
      index,
      recordedAt,
      receipt,
      envelope,
      time: Date.parse(receipt.evaluatedAt),
      selected,
    };
    const findings = [...this.stolenKeyFindings(action), ...mismatches(action), ...this.reconcile(action)];
    if (receipt.verdict === 'ALLOW') findings.push(...this.replay(action));
    if (!selected) return;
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
    for (const each of findings) if (this.inDoubt.has(String(each.index))) each.severity = 'notice';
    findings.sort(
      (a, b) =>
        Number(b.severity === 'violation') - Number(a.severity === 'violation') ||
        (a.index ?? Infinity) - (b.index ?? Infinity) ||
        0,
    );
    return { ...this.result, findings };
  }

  /** Reports an envelope that got no Receipt: the action may have run, and its Receipt been lost, refused or held back. */
  private closeEnvelope(): void {
    if (this.current?.awaitsReceipt) {
      const { envelope, index } = this.current;
      const message = `${cut(envelope.agent)} signed the envelope ${cut(envelope.id)} under ${cut(envelope.mandateRef)}, and the bundle holds no Receipt for it from its receiver, so nothing shows whether the action ran.`;
      this.result.findings.push(
        finding('ENVELOPE_WITHOUT_RECEIPT', { id: envelope.id, index }, [envelope.mandateRef], message),
      );
    }
    this.current = undefined;
  }

  private replay(action: Action): Finding[] {
    const { envelope, receipt } = action;
    const mandateRef = envelope?.mandateRef ?? receipt.mandateRef;
    let known = this.chains.get(mandateRef);
    if (!known) {
      known = {
        under: new ChainUnderAudit(this.facts.chain(mandateRef)),
        cutoffs: this.facts.cutoffsOf(mandateRef),
      };
      // Receipts can name any number of Mandates that do not exist, so those are not cached.
      if (linksOf(known.under.chain).length > 0) this.chains.set(mandateRef, known);
    }
    if (!this.inDoubt.has(String(action.index))) this.nonces.add(action, known.under.leaf);
    this.totals.add(action, known.under.chain);
    if (!action.selected) return [];
    const cutoffs = [
      ...known.cutoffs,
      ...(envelope ? this.facts.compromisesOf(envelope.proof.verificationMethod) : []),
    ];
    return [
      ...revocationFindings(action, cutoffs, this.options.graceMs),
      ...replayAllow(action, known.under, this.facts),
    ];
  }

  /** A Receipt recorded after its key was stolen may be the thief's, so findings about it are only notices. */
  private stolenKeyFindings(action: Action): Finding[] {
    const key = action.receipt.proof.verificationMethod;
    const since = this.facts.key(key)?.compromisedSince;
    if (since === undefined) return [];
    const signed = `Receipt ${cut(action.id)} is signed by ${cut(key)}, which is compromised since ${cut(since)}`;
    if (Date.parse(action.recordedAt) < Date.parse(since)) {
      return action.receipt.verdict === 'ALLOW'
        ? [finding('KEY_COMPROMISED_LATER', action, [key], `${signed}. It was recorded before then.`)]
        : [];
    }
    this.inDoubt.add(String(action.index));
    return [
      finding(
        'RECEIPT_IN_DOUBT',
        action,
        [key],
        `${signed}. It may be forged, so findings about it are only notices.`,
      ),
    ];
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

function mismatches(action: Action): Finding[] {
  const { receipt, envelope } = action;
  // A verifier that could not authenticate an envelope does well to name no Mandate.
  if (
    !envelope ||
    envelope.mandateRef === receipt.mandateRef ||
    (receipt.verdict === 'DENY' && receipt.mandateRef === '')
  )
    return [];
  const message = `Receipt ${cut(receipt.id)} of ${cut(receipt.verifier)} names the Mandate ${cut(receipt.mandateRef)}, but its envelope ${cut(envelope.id)} names ${cut(envelope.mandateRef)}.`;
  return [
    finding('RECEIPT_MISMATCH', action, [envelope.id, receipt.mandateRef, envelope.mandateRef], message),
  ];
}

import { defaultGraceMs } from '#audit';
import {
  digestOf,
  extensionKeyFault,
  keyStandingFault,
  proofOf,
  quote,
  Refusal,
  speaksFor,
  type SignedRecord,
} from '#hacp';
import { checkSuccessor } from '#kinds';
import {
  Auditor,
  checkSignature,
  checkVoucherSignature,
  contentOf,
  evidenceFindings,
  isExtension,
  isSigned,
  objectsActedOn,
  parseContent,
  personalUseFault,
  voucherFault,
  type Entry,
  type Finding,
  type SignedContent,
} from '#rules';
import type { VerifySignature } from '#signature';
import type { Checkpoint } from '#tlog';
import { ActionCounter } from './action-counts.js';
import { BudgetScope } from './budget-scope.js';
import { auditConfirmations } from './bundle-confirmations.js';
import { BundleErasures } from './bundle-erasures.js';
import { BundleFacts } from './bundle-facts.js';
import { Uncheckable } from './bundle-file.js';
import type { BundleStatement, EntryLine } from './bundle-format.js';
import { BundleOrder, type ActionLine } from './bundle-order.js';
import type { BundleOptions, BundleSummary } from './bundle-report.js';
import type { BundleRotations } from './bundle-rotations.js';
import { BundleScope } from './bundle-scope.js';
import { checkStatuses } from './bundle-statuses.js';
import type { PendingChecks } from './pending-checks.js';
import type { Prechecked } from './precheck.js';
import type { StatusStatement } from './status-statement.js';

/** Is told more than an observer: each entry's line, withheld or not, and at the end what the audit went by. */
export interface BundleListener {
  line(line: EntryLine): void;
  /** Any entry with a body, but those of actions. */
  entry?(entry: Entry): void;
  action(line: ActionLine, envelope?: ActionLine): void;
  end(facts: BundleFacts, checkpoint: Checkpoint, budgets: BudgetScope): void;
}

/** Judges lines that are proved to be the ledger's. It assumes that the ledger may have chosen and arranged them to mislead. */
export class BundleAudit {
  private readonly facts: BundleFacts;
  private readonly erasures: BundleErasures;
  private readonly order = new BundleOrder((line, envelope) => {
    this.auditor().see(line.entry, line.selected, line.actionDigest);
    this.scope.action(line, envelope);
    this.budgets.see(line, envelope);
    this.actions.see(line, envelope);
    this.listener?.action(line, envelope);
    this.options.observer?.entry(line.entry, line.selected);
  });
  private readonly scope = new BundleScope();
  private readonly budgets = new BudgetScope((id) => this.facts.links.get(id));
  private readonly actions = new ActionCounter(() => this.facts);
  /** What personal keys signed about other records, which may stand anywhere in the bundle. */
  private readonly personalUses: SignedRecord[] = [];
  /** Created at the first action. By then every key, Mandate and revocation has been read. */
  private started?: Auditor;

  constructor(
    private readonly verify: VerifySignature,
    private readonly options: BundleOptions,
    private readonly checks: PendingChecks,
    private readonly rotations: BundleRotations,
    private readonly listener?: BundleListener,
  ) {
    this.erasures = new BundleErasures(options.expected);
    this.facts = new BundleFacts(options.partyKeys, this.erasures.chains);
  }

  entry(line: EntryLine, prechecked?: Prechecked): void {
    const { index, leaf, body, selected } = line;
    this.facts.addLeaf(line);
    this.order.entry(line);
    this.scope.line(line);
    this.rotations.line(line);
    this.erasures.line(line);
    this.listener?.line(line);
    if (!body) return;

    const content = prechecked
      ? contentOf(body.record as SignedRecord)
      : parseContent(leaf.kind, body.record);
    const entry: Entry = Object.assign(content, { index, recordedAt: leaf.recordedAt });
    if (isSigned(entry)) this.checkAuthentic(entry, prechecked?.signedBy);
    if (entry.kind === 'receipt' || isExtension(entry))
      return this.order.action({ entry, selected, actionDigest: entry.record.actionDigest });
    if (entry.kind === 'action-envelope') {
      const actionDigest = prechecked?.envelopeDigest ?? digestOf(entry.record);
      return this.order.action({ entry, selected, actionDigest });
    }
    if (entry.kind === 'personal-key') this.checkVoucher(entry);
    if (entry.kind === 'key') this.checkRotation(entry);
    if (entry.kind === 'erasure') this.erasures.add(entry);
    if (entry.kind === 'coop') this.facts.coop.disclose(leaf.digest, entry.record);
    else this.facts.add(entry);
    if (!selected) this.scope.notSelected(entry);
    this.listener?.entry?.(entry);
    this.options.observer?.entry(entry, selected);
  }

  status(statement: StatusStatement): void {
    this.order.expectNoActionYet();
    this.facts.addStatus(statement);
    this.options.observer?.status(statement);
  }

  finish(
    checkpoint: Checkpoint,
    { asOf, query, counts }: BundleStatement,
  ): { findings: Finding[]; summary: Omit<BundleSummary, 'witnesses'> } {
    this.order.flush();
    const { facts, scope } = this;
    const { key, note, size } = checkpoint;
    if (!facts.ledger) throw new Refusal('BUNDLE_MALFORMED', "the ledger's first entry is missing");
    const rotation = this.rotations.finish(facts.ledger);
    scope.excuse(this.erasures.accountForBodies());
    if (!query.parties) facts.withholdNothing();
    scope.check(query, size, (id) => facts.links.get(id));
    const wholeLog = scope.isWholeLog(size);
    if (this.options.wholeLog && !wholeLog)
      throw new Uncheckable(
        'BUNDLE_INCOMPLETE',
        'the whole log was demanded, and the bundle covers only a part: export with no filter, and a token with no party limit',
      );
    facts.keys.checkCascades();
    this.checkPersonalUses();
    checkStatuses(facts, checkpoint, Date.parse(asOf));
    this.listener?.end(facts, checkpoint, this.budgets);

    const linked = facts.linkedEvidence();
    const confirmed = auditConfirmations(facts.openLinks(), facts.coop);
    const { findings, allows, replayed, usage } = this.auditor().finish([
      ...linked.flatMap(evidenceFindings),
      ...confirmed.findings,
      ...this.erasures.reconcile(facts).findings,
    ]);
    const summary = {
      origin: key.name,
      verifierKey: key.text,
      ...(rotation && { rotation }),
      predecessor: facts.ledger.predecessor,
      checkpoint: note,
      size,
      asOf,
      query,
      counts,
      selected: scope.selected,
      withheld: scope.withheld,
      withheldCoop: scope.withheldCoop,
      wholeLog,
      erased: this.erasures.summary(query, wholeLog),
      allows,
      replayed,
      actions: this.actions.finish({ allows, replayed }),
      usage: this.budgets.scoped(usage, wholeLog ? {} : query),
      checks: checksIn(this.options),
      graceSeconds: this.graceSeconds(),
      linkedEvidence: linked.map(({ entry, question, session, preemptedAt, ...link }) => ({
        ...link,
        disclosed: entry !== undefined,
      })),
      confirmations: confirmed.confirmations,
    };
    return { findings, summary };
  }

  private checkAuthentic(entry: Entry & SignedContent, signedBy?: string): void {
    const { record, index, recordedAt } = entry;
    const keyId = proofOf(record).verificationMethod;
    const key = this.facts.key(keyId, index);
    if (!key && this.options.partyKeys)
      throw new Refusal('KEY_NOT_PINNED', `the key ${quote(keyId)} is not among those that you trust`);
    const fault =
      key &&
      (isExtension(entry)
        ? extensionKeyFault(record, key, Date.parse(recordedAt))
        : keyStandingFault(record, key));
    if (fault) throw fault;
    if (key?.personal && objectsActedOn(record).length > 0) this.personalUses.push(record);
    // The precheck only guessed the key, so its result counts only if it guessed this one.
    if (key && signedBy && signedBy === key.publicKeyJwk.x && speaksFor(key, record)) return;
    this.checks.add(checkSignature(record, key, this.verify));
  }

  /** Keys come in log order, so those that have been read are the ones before this. */
  private checkVoucher({ record, recordedAt }: Entry & { kind: 'personal-key' }): void {
    const { keys } = this.facts;
    const voucherKey = record.voucher && keys.registered(record.voucher.verificationMethod);
    const earlier = { hadKey: keys.hasKeyOf(record.controller), voucherKey };
    const fault = voucherFault(record, earlier, Date.parse(recordedAt));
    if (fault) throw fault;
    this.checks.add(checkVoucherSignature(record, voucherKey, this.verify));
  }

  private checkRotation({ record: { voucher, ...key }, recordedAt }: Entry & { kind: 'key' }): void {
    if (!voucher) return;
    const predecessor = this.facts.keys.registered(voucher.verificationMethod);
    this.checks.add(checkSuccessor({ ...key, voucher }, predecessor, Date.parse(recordedAt), this.verify));
  }

  /** A bundle may withhold a chain or leave it out, and then nothing in it rests on that chain. */
  private checkPersonalUses(): void {
    for (const record of this.personalUses) {
      const fault = personalUseFault(record, (id) => this.facts.links.get(id));
      if (fault && fault.code !== 'CHAIN_NOT_RECORDED') throw fault;
    }
  }

  private auditor(): Auditor {
    return (this.started ??= new Auditor(this.facts, {
      graceMs: this.graceSeconds() * 1000,
      expected: this.erasures.reconcile(this.facts).expected,
    }));
  }

  private graceSeconds(): number {
    return this.options.graceSeconds ?? defaultGraceMs(this.facts.ledger?.freshnessWindowSeconds ?? 0) / 1000;
  }
}

const checksIn = (options: BundleOptions): BundleSummary['checks'] => ({
  strict: options.strict ?? false,
  wholeLog: options.wholeLog ?? false,
  expectedReceipts: options.expected?.length,
  trustedKeys: options.partyKeys?.length,
});

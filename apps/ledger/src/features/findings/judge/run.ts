import { answers, mandateRefOf, receiptFindings, unansweredFinding, type ChainStanding } from '#audit';
import { summarizeAction, type Finding } from '#rules';
import { slices } from '#sql';
import type { FindingIndex, FindingsProgress, LogView } from '../../../core/index.js';
import type { EnvelopeEntry, LoggedAction } from './action-records.js';
import { Affected } from './affected.js';
import type { Authority } from './authority.js';
import { RECORDS_AT_ONCE, type Batch } from './batch.js';
import { Changes } from './changes.js';
import { Citations } from './citations.js';
import { draftsOf, type Quoting } from './draft.js';
import type { JudgeParts } from './parts.js';
import { RunningTotals } from './running-totals.js';

const isAllow = ({ receipt }: LoggedAction): boolean => receipt.verdict === 'ALLOW';

const inSlices = (indexes: Iterable<number>): Iterable<number[]> =>
  slices(
    [...indexes].sort((a, b) => a - b),
    RECORDS_AT_ONCE,
  );

/** Judges some consecutive batches, and commits the changes to the findings. */
export class Run {
  private readonly changes: Changes;
  private readonly totals: RunningTotals;
  private readonly citations: Citations;

  constructor(
    private readonly parts: JudgeParts,
    stored: FindingIndex,
    progress: FindingsProgress,
    private batch: Batch,
  ) {
    this.changes = new Changes(stored, progress);
    this.totals = new RunningTotals(stored, parts, this.changes, () => this.afterStep());
    this.citations = new Citations(stored, parts, this.changes, () => this.afterStep());
  }

  async judge(batch: Batch): Promise<void> {
    const { records, authority } = this.parts;
    this.batch = batch;
    authority.begin(batch);

    // 1. The batch's own actions, and the earlier ones that it bears on.
    const { envelopes, receipts } = await Affected.by(batch, this.parts);
    const own = (kind: string) =>
      batch.events.flatMap(({ entry }) => (entry.kind === kind ? [entry.index] : []));
    for (const index of own('receipt')) receipts.add(index);
    for (const some of inSlices(own('action-envelope'))) {
      const digests = (await this.envelopesAt(some)).map(({ digest }) => digest);
      const receiptsOf = await records.find('action', digests, batch.log);
      for (const index of some) envelopes.add(index);
      for (const index of digests.flatMap(receiptsOf)) receipts.add(index);
    }

    // 2. Nonces and totals take in all of those before any is judged, since one ALLOW can change another's finding.
    const answered = new Set<number>();
    for (const some of inSlices(receipts)) {
      const actions = await this.actionsAt(some);
      await this.totals.update(actions.filter(isAllow), batch);
      for (const index of await this.parts.replays.update(actions.filter(isAllow), batch.log))
        receipts.add(index);
      for (const action of await this.answering(actions)) answered.add(action.envelopeIndex ?? -1);
      // A DENY that answered its envelope may have ceased to.
      for (const { index, envelopeIndex } of actions)
        if (index < batch.start && envelopeIndex !== undefined && !answered.has(envelopeIndex))
          envelopes.add(envelopeIndex);
      await this.afterStep();
    }

    // 3. Each finding is worked out anew, and compared with what is stored.
    for (const some of inSlices(receipts)) await this.judgeReceipts(some);
    for (const some of inSlices(new Set([...envelopes, ...answered])))
      await this.judgeEnvelopes(some, answered);
    await this.citations.judge(batch);
    await this.totals.endBatch(batch);
  }

  async commit(): Promise<void> {
    const { changes, batch } = this;
    const totals = await this.totals.endRun(batch);
    const { changed, deleted } = changes;
    await this.parts.writer.write(changes.take(batch), {
      size: batch.log.size,
      changed,
      counts: JSON.stringify(changes.counts),
      totals,
      deleted,
    });
  }

  private get log(): LogView {
    return this.batch.log;
  }

  private async judgeReceipts(indexes: number[]): Promise<void> {
    const { authority, replays, graceMs } = this.parts;
    const actions = await this.actionsAt(indexes);
    const repeats = await replays.findings(actions.filter(isAllow), this.log);
    await this.changes.load(indexes);
    for (const action of actions) {
      const { entry, envelope, envelopeIndex, index } = action;
      const ref = mandateRefOf(action);
      const chain = isAllow(action) ? authority.standingOf(ref) : undefined;
      const findings = receiptFindings(action, chain, authority, graceMs).map((each) =>
        quoting(each, chain, authority),
      );
      const repeat = repeats.get(index);
      if (repeat) findings.push({ ...repeat.finding, quotes: [repeat.earlier.index] });
      const drafts =
        findings.length > 0
          ? draftsOf(
              findings,
              { entry, ref, about: summarizeAction(action, authority.find), envelope, envelopeIndex },
              authority,
            )
          : [];
      this.changes.set(index, drafts, this.batch);
    }
    await this.afterStep();
  }

  private async judgeEnvelopes(indexes: number[], answered: ReadonlySet<number>): Promise<void> {
    const { authority, records } = this.parts;
    const others = await this.envelopesAt(indexes.filter((index) => !answered.has(index)));
    const receiptsOf = await records.find(
      'action',
      others.map(({ digest }) => digest),
      this.log,
    );
    const unanswered = new Map<number, EnvelopeEntry>();
    for (const entry of others)
      if (!(await this.isAnswered(receiptsOf(entry.digest)))) unanswered.set(entry.index, entry);
    await authority.loadChains(
      [...unanswered.values()].map(({ record }) => record.mandateRef),
      this.log,
    );
    await this.changes.load(indexes);
    for (const index of indexes) {
      const entry = unanswered.get(index);
      const subject = entry && {
        entry,
        ref: entry.record.mandateRef,
        about: summarizeAction({ envelope: entry.record }, authority.find),
      };
      this.changes.set(
        index,
        subject ? draftsOf([unansweredFinding(entry.record, index)], subject, authority) : [],
        this.batch,
      );
    }
    await this.afterStep();
  }

  private async envelopesAt(indexes: number[]): Promise<EnvelopeEntry[]> {
    return [...(await this.parts.records.read(indexes, this.log)).values()].filter(
      (entry) => entry.kind === 'action-envelope',
    );
  }

  private async actionsAt(indexes: number[]): Promise<LoggedAction[]> {
    const actions = await this.parts.records.actions(indexes, this.log);
    await this.parts.authority.load(actions, this.log);
    return actions;
  }

  /** Those of these Receipts that show what became of their envelopes. */
  private async answering(actions: readonly LoggedAction[]): Promise<LoggedAction[]> {
    const { authority } = this.parts;
    await authority.loadReceivers(actions.filter((action) => !isAllow(action)).map(mandateRefOf), this.log);
    return actions.filter(({ receipt, envelope }) => envelope && answers(receipt, envelope, authority));
  }

  private async isAnswered(receipts: readonly number[]): Promise<boolean> {
    for (const some of inSlices(receipts))
      if ((await this.answering(await this.actionsAt(some))).length > 0) return true;
    return false;
  }

  /** Between steps, nothing that was loaded is needed any more. One batch may change a million findings, so they are written as they come. */
  private async afterStep(): Promise<void> {
    const { authority, writer, pause } = this.parts;
    authority.trim();
    await pause();
    if (!this.changes.isFull) return;
    await writer.write(this.changes.take(this.batch));
    await pause();
  }
}

/** Notes which revocation or superseding Decision a finding names. Keys need no note: they are shown with what they signed. */
function quoting(finding: Finding, chain: ChainStanding | undefined, authority: Authority): Quoting {
  const { code, related } = finding;
  const named =
    code === 'SUPERSEDED_DECISION'
      ? authority.supersedersOf(chain?.under.decision?.id ?? '').find(({ id }) => related.includes(id))
      : chain?.cutoffs.find(
          (cutoff) =>
            cutoff.cause !== 'key-compromise' &&
            related[0] === (cutoff.cause === 'revocation' ? cutoff.id : cutoff.party),
        );
  return named ? { ...finding, quotes: [named.index] } : finding;
}

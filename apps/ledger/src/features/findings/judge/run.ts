import {
  answers,
  claimOfAllow,
  erasedChainFindings,
  isReservationAnswered,
  judgeExtension,
  mandateRefOf,
  receiptFindings,
  unansweredFinding,
  type ChainStanding,
} from '#audit';
import { isAction, summarizeAction, type Finding } from '#rules';
import { slices } from '#sql';
import { lookupText, type FindingIndex, type FindingsProgress, type LogView } from '../../../core/index.js';
import type { EnvelopeEntry, LoggedAction } from './action-records.js';
import { Affected } from './affected.js';
import type { Authority } from './authority.js';
import { RECORDS_AT_ONCE, type Batch } from './batch.js';
import { Changes } from './changes.js';
import { Citations } from './citations.js';
import { dependentsOf } from './dependents.js';
import { draftsOf, type Quoting } from './draft.js';
import { Erasures } from './erasures.js';
import type { JudgeParts } from './parts.js';
import { RunningBudgets } from './running-budgets.js';
import { RunningTotals } from './running-totals.js';
import { followUpsAt, type FollowUp } from './follow-ups.js';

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
  private readonly budgets: RunningBudgets;
  private readonly citations: Citations;
  private readonly erasures: Erasures;

  constructor(
    private readonly parts: JudgeParts,
    stored: FindingIndex,
    progress: FindingsProgress,
    private batch: Batch,
  ) {
    this.changes = new Changes(stored, progress);
    this.totals = new RunningTotals(stored, parts, this.changes, () => this.afterStep());
    this.budgets = new RunningBudgets(stored, parts, progress.size);
    this.citations = new Citations(stored, parts, this.changes, () => this.afterStep());
    this.erasures = new Erasures(stored, parts, this.changes, () => this.afterStep());
  }

  /** The Decisions and Mandates under which it has opened a violation, by log index. */
  get accusedUnder(): ReadonlySet<number> {
    return this.changes.accusedUnder;
  }

  async judge(batch: Batch): Promise<void> {
    const { records, authority, histories } = this.parts;
    this.batch = batch;
    authority.begin(batch);
    histories.begin(batch);

    // 1. The batch's own actions, and the earlier ones that it bears on.
    const survivors = await this.erasures.takeIn(batch);
    const { envelopes, followUps } = await Affected.by(batch, this.parts);
    for (const index of survivors.envelopes) envelopes.add(index);
    for (const index of survivors.followUps) followUps.add(index);
    const newEnvelopes: number[] = [];
    for (const { entry } of batch.events)
      if (entry.kind === 'action-envelope') newEnvelopes.push(entry.index);
      else if (isAction(entry.kind)) followUps.add(entry.index);
    for (const some of inSlices(newEnvelopes)) {
      const digests = (await this.envelopesAt(some)).map(({ digest }) => digest);
      const followUpsOf = await records.find('action', digests, batch.log);
      for (const index of some) envelopes.add(index);
      for (const index of digests.flatMap(followUpsOf)) followUps.add(index);
    }

    // 2. Nonces and totals take in all of those before any is judged, since one entry can change another's finding.
    const answered = new Set<number>();
    for (const some of inSlices(followUps)) {
      const actions = await this.actionsAt(some);
      await this.totals.update(actions.filter(isAllow), batch);
      for (const index of await this.parts.replays.update(actions.filter(isAllow), batch.log))
        followUps.add(index);
      for (const action of await this.answering(actions)) answered.add(action.envelopeIndex ?? -1);
      // A DENY that answered its envelope may have ceased to.
      for (const { index, envelopeIndex } of actions)
        if (index < batch.start && envelopeIndex !== undefined && !answered.has(envelopeIndex))
          envelopes.add(envelopeIndex);
      const found = await followUpsAt(some, batch.log, this.parts);
      this.budgets.collect(found, batch);
      for (const followUp of found) {
        const { decision } = authority.standingOf(followUp.envelope.mandateRef).under;
        for (const index of dependentsOf(followUp, decision?.principal)) followUps.add(index);
        if (followUp.history.reserved.length > 0) envelopes.add(followUp.envelopeIndex);
      }
      await this.afterStep();
    }
    for (const index of survivors.links) await this.recount(index);
    for (const index of await this.budgets.takeSteps()) followUps.add(index);

    // 3. Each finding is worked out anew, and compared with what is stored.
    for (const some of inSlices(followUps)) {
      const found = await followUpsAt(some, batch.log, this.parts);
      await this.changes.load(some);
      await this.judgeReceipts(some, found);
      await this.judgeExtensions(found);
      await this.afterStep();
    }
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
      budgets: this.budgets.rows(),
      deleted,
    });
  }

  private get log(): LogView {
    return this.batch.log;
  }

  private async recount(index: number): Promise<void> {
    const { authority } = this.parts;
    for (const { id } of await this.log.facts.linksBy('idx', [index])) {
      await authority.loadChains([id], this.log);
      const link = authority.find(id);
      if (link) await this.totals.recount(link, this.allowsUnder(id));
    }
  }

  private async *allowsUnder(id: string): AsyncGenerator<LoggedAction[]> {
    const { records, pause } = this.parts;
    const whole = { ...this.batch, start: this.log.size };
    for (const some of inSlices(await Affected.under([lookupText(id)], whole, records.index, pause))) {
      yield (await this.actionsAt(some)).filter(isAllow);
      await this.afterStep();
    }
  }

  private async judgeReceipts(indexes: number[], followUps: readonly FollowUp[]): Promise<void> {
    const { authority, replays, graceMs } = this.parts;
    const actions = await this.actionsAt(indexes);
    const repeats = await replays.findings(actions.filter(isAllow), this.log);
    const histories = new Map(followUps.map(({ entry, history }) => [entry.index, history]));
    for (const action of actions) action.history = histories.get(action.index);
    const overTotals = await this.budgets.findings(
      actions
        .filter(isAllow)
        .flatMap(
          (allow) => claimOfAllow(allow, authority.standingOf(mandateRefOf(allow)).under, authority) ?? [],
        ),
    );
    for (const action of actions) {
      const { entry, envelope, envelopeIndex, index } = action;
      const ref = mandateRefOf(action);
      const chain = isAllow(action) ? authority.standingOf(ref) : undefined;
      const closer = authority.closerOf(ref);
      const findings: Quoting[] =
        closer === undefined
          ? receiptFindings(action, chain, authority, graceMs).map((each) => quoting(each, chain, authority))
          : erasedChainFindings(action, closer);
      const repeat = repeats.get(index);
      if (repeat) findings.push({ ...repeat.finding, quotes: [repeat.earlier.index] });
      findings.push(...(overTotals.get(index) ?? []));
      const drafts =
        findings.length > 0
          ? draftsOf(
              findings,
              { entry, ref, about: summarizeAction(action, authority.find), envelope, envelopeIndex },
              authority,
            )
          : [];
      this.changes.set(index, drafts, this.batch, closer);
    }
  }

  private async judgeExtensions(followUps: readonly FollowUp[]): Promise<void> {
    const { authority } = this.parts;
    const judged = followUps.flatMap((followUp) => {
      const { entry, envelope } = followUp;
      if (entry.kind !== 'reservation' && entry.kind !== 'outcome') return [];
      const chain = authority.standingOf(envelope.mandateRef);
      const closer = authority.closerOf(envelope.mandateRef);
      const { findings = [], claim } =
        closer === undefined ? judgeExtension(entry, followUp, chain, authority) : {};
      return { followUp, verifier: entry.record.verifier, findings, claim, closer };
    });
    const overTotals = await this.budgets.findings(judged.flatMap(({ claim }) => claim ?? []));
    for (const { followUp, verifier, findings, closer } of judged) {
      const { entry, envelope, envelopeIndex } = followUp;
      findings.push(...(overTotals.get(entry.index) ?? []));
      const about = { ...summarizeAction({ envelope }, authority.find), receiver: verifier };
      const subject = { entry, ref: envelope.mandateRef, about, envelope, envelopeIndex };
      this.changes.set(
        entry.index,
        findings.length > 0 ? draftsOf(findings, subject, authority) : [],
        this.batch,
        closer,
      );
    }
  }

  private async judgeEnvelopes(indexes: number[], answered: ReadonlySet<number>): Promise<void> {
    const { authority, histories } = this.parts;
    const entries = await this.envelopesAt(indexes);
    const historyOf = await histories.of(
      entries.map(({ digest }) => digest),
      this.log,
    );
    const unanswered = new Map<number, EnvelopeEntry>();
    for (const entry of entries) {
      const isAnswered =
        isReservationAnswered(historyOf(entry.digest)) ??
        (answered.has(entry.index) || (await this.isAnswered(entry)));
      if (!isAnswered) unanswered.set(entry.index, entry);
    }
    await authority.loadChains(
      [...unanswered.values()].map(({ record }) => record.mandateRef),
      this.log,
    );
    await this.changes.load(indexes);
    for (const { index } of entries) {
      const entry = unanswered.get(index);
      const closer = entry && authority.closerOf(entry.record.mandateRef);
      const subject = entry &&
        closer === undefined && {
          entry,
          ref: entry.record.mandateRef,
          about: summarizeAction({ envelope: entry.record }, authority.find),
        };
      this.changes.set(
        index,
        subject
          ? draftsOf([unansweredFinding(entry.record, index, historyOf(entry.digest))], subject, authority)
          : [],
        this.batch,
        closer,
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

  private async isAnswered({ digest }: EnvelopeEntry): Promise<boolean> {
    const followUpsOf = await this.parts.records.find('action', [digest], this.log);
    for (const some of inSlices(followUpsOf(digest)))
      if ((await this.answering(await this.actionsAt(some))).length > 0) return true;
    return false;
  }

  /** Between steps, nothing that was loaded is needed any more. One batch may change a million findings, so they are written as they come. */
  private async afterStep(): Promise<void> {
    const { authority, writer, pause } = this.parts;
    authority.trim();
    await pause();
    if (!this.changes.isFull) return;
    await this.changes.flush(writer, this.batch);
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

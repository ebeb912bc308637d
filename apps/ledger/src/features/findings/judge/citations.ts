import { isOwnRoot } from '#audit';
import { decisionIdOf, Groups, summarizeAuthority, unique, type Entry } from '#rules';
import { slices } from '#sql';
import { keyFromText, type FindingIndex } from '../../../core/index.js';
import { eventsLeft, RECORDS_AT_ONCE, type Batch } from './batch.js';
import type { Changes } from './changes.js';
import { citedNamesOf, type Judged } from './cited-answers.js';
import { draftsOf } from './draft.js';
import type { JudgeParts } from './parts.js';

/** Keeps up the findings that come from what a Decision cites: its own, and those of its root Mandates. */
export class Citations {
  constructor(
    private readonly stored: FindingIndex,
    private readonly parts: JudgeParts,
    private readonly changes: Changes,
    private readonly afterStep: () => Promise<void>,
  ) {}

  /** The batch's Decisions and root Mandates, and the earlier ones whose cited entries it erases or adds a question to. */
  async judge(batch: Batch): Promise<void> {
    const { decisions, roots } = await this.dueIn(batch);
    for (const index of unique([...decisions, ...roots.keys()])) {
      const entry = await entryAt(index, batch);
      if (entry?.kind !== 'decision' || entry.record.evidence.length === 0) continue;
      const { judgeRoot, ...judged } = await this.parts.citedAnswers.judge(entry, batch.log);
      if (decisions.has(index)) await this.record(entry, judged, batch);
      // A root may have been logged before its Decision.
      const early = judgeRoot && index >= batch.start ? await this.rootsUnder(entry.record.id, batch) : [];
      for (const at of unique([...roots.of(index), ...early])) {
        const root = await entryAt(at, batch);
        if (root?.kind === 'mandate')
          await this.record(root, judgeRoot?.(root) ?? { findings: [], dependsOn: [] }, batch);
      }
    }
  }

  /** The indexes of the Decisions to judge, and of the roots to judge by their Decision's index. */
  private async dueIn(batch: Batch): Promise<{ decisions: Set<number>; roots: Groups<number, number> }> {
    const names = new Set(batch.events.flatMap(citedNamesOf));
    const waiting = this.changes.citations.filter(({ name }) => names.has(name)).map(({ index }) => index);
    const citing = (await this.stored.citing([...names])).filter((index) => index < batch.start);
    const decisions = new Set<number>();
    const others = [...waiting, ...citing];
    for (const { entry } of batch.events) {
      if (entry.kind === 'decision' && entry.record.evidence.length > 0) decisions.add(entry.index);
      if (entry.kind === 'mandate' && entry.record.parentMandateRef === undefined) others.push(entry.index);
    }
    const roots = new Groups<number, number>();
    for (const some of slices(unique(others), RECORDS_AT_ONCE)) {
      const links = (await batch.log.facts.linksBy('idx', some)).sort((a, b) => a.index - b.index);
      const above = await batch.log.facts.links(links.map(decisionIdOf));
      for (const link of links) {
        const decision = above.get(decisionIdOf(link));
        if (link.kind === 'decision') decisions.add(link.index);
        else if (decision?.kind === 'decision' && isOwnRoot(link, decision))
          roots.add(decision.index, link.index);
      }
      await this.parts.pause();
    }
    return { decisions, roots };
  }

  private async rootsUnder(id: string, { log: { facts } }: Batch): Promise<number[]> {
    const decision = (await facts.links([id])).get(id);
    const roots: number[] = [];
    for (const some of slices(await facts.descendants([id], this.parts.pause), RECORDS_AT_ONCE)) {
      for (const link of await facts.linksBy('id', some.map(keyFromText)))
        if (decision?.kind === 'decision' && isOwnRoot(link, decision)) roots.push(link.index);
      await this.parts.pause();
    }
    return roots;
  }

  private async record(
    entry: Entry & { kind: 'decision' | 'mandate' },
    { findings, dependsOn }: Judged,
    batch: Batch,
  ): Promise<void> {
    const {
      changes,
      parts: { authority },
    } = this;
    const {
      index,
      record: { id: ref },
    } = entry;
    await authority.loadChains(findings.length > 0 ? [ref] : [], batch.log);
    if (findings.length > 0 && authority.closerOf(ref) !== undefined) return;
    await changes.load([index]);
    for (const name of dependsOn) changes.citations.push({ name, index });
    const subject = { entry, ref, about: summarizeAuthority(ref, authority.find) };
    changes.set(index, findings.length > 0 ? draftsOf(findings, subject, authority) : [], batch);
    await this.afterStep();
  }
}

async function entryAt(index: number, { events, start, log }: Batch): Promise<Entry | undefined> {
  const own = events[index - start]?.entry;
  return own?.index === index ? own : (await eventsLeft(log, [index]))[0]?.entry;
}

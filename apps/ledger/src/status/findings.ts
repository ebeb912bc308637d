import { LRUCache } from 'lru-cache';
import type { StatusOptions } from '#client';
import { chainDigestOf, judge, linksOf, type Judgement } from '#rules';
import type { Confirmed } from '../log/log.js';
import { markScopeOf, type MarkScope } from '../log/marks.js';
import type { Snapshot } from '../log/snapshot.js';

export interface Question extends StatusOptions {
  id: string;
}

export interface Finding extends Judgement {
  chainDigest: string;
  supersededBy?: string[];
}

/** A whole chain that nothing bore on. Its links never change, so only a mark in its scope can change its finding. */
interface Unmarked extends MarkScope {
  finding: Finding;
  /** The index of its latest link. */
  wholeAt: number;
}

const BYTES_KEPT = 32 * 1024 * 1024;

/** Works out what there is to say about chains. It remembers chains, and reads their marks afresh every time. */
export class Findings {
  private readonly unmarked = new LRUCache<string, Unmarked>({
    maxSize: BYTES_KEPT,
    sizeCalculation: ({ targets, issuers }, id) =>
      300 + 2 * id.length + 48 * (targets.length + issuers.length),
  });

  /** Each question with its finding, in the order asked. */
  async of(confirmed: Confirmed, questions: readonly Question[]): Promise<[Question, Finding][]> {
    const { facts } = confirmed.snapshot;
    const unchanged = await this.stillUnmarked(confirmed.snapshot, questions);
    const others = questions.map(({ id }) => id).filter((id) => !unchanged.has(id));
    const chainOf = await facts.chains(others);
    const marks = await facts.marks(others.map(chainOf));

    const find = ({ id, at }: Question): Finding => {
      const chain = chainOf(id);
      const moment = at === undefined ? { now: confirmed.now } : { at: Date.parse(at) };
      const { status, cutoff } = judge(chain, marks.cutoffsAt, moment);
      const later = marks.supersessionsOf(chain).map((supersession) => supersession.id);
      const supersededBy = later.length > 0 ? later : undefined;
      const finding = { status, cutoff, supersededBy, chainDigest: chainDigestOf(chain) };
      if (status === 'NOT_REVOKED' && !cutoff && !supersededBy) {
        const { targets, issuers } = markScopeOf(chain);
        const wholeAt = Math.max(...linksOf(chain).map(({ index }) => index));
        this.unmarked.set(id, { targets, issuers, finding, wholeAt });
      } else {
        this.unmarked.delete(id);
      }
      return finding;
    };
    return questions.map((question) => [question, unchanged.get(question.id) ?? find(question)]);
  }

  private async stillUnmarked(
    { facts, size }: Snapshot,
    questions: readonly Question[],
  ): Promise<Map<string, Finding>> {
    const known = new Map<string, Unmarked>();
    for (const { id } of questions) {
      const chain = this.unmarked.get(id);
      if (chain && chain.wholeAt < size) known.set(id, chain);
    }
    const marked = await facts.markedTargets([...known.values()]);
    const findings = new Map<string, Finding>();
    for (const [id, { targets, finding }] of known)
      if (!targets.some((target) => marked.has(target))) findings.set(id, finding);
    return findings;
  }
}

import { Injectable } from '@nestjs/common';
import { ConfirmedDecision, isConfirmation, topicOf, unquotedEvidenceFindings } from '#audit';
import { messageOf, type LogEntry } from '#hcp';
import { linkedEvidenceOf, unique, type CoopLeaf, type Entry, type Finding } from '#rules';
import type { Caller } from '#service';
import { slices } from '#sql';
import type { LogView, StoredEvent } from '../../../core/index.js';
import { Interactions, Sessions } from '../../coop/index.js';
import type { Quoting } from './draft.js';

const LEDGER_ITSELF: Caller = { tokenId: '', roles: ['disclose'] };

/** The names under which an entry may change the findings of a Decision that cites a Co-Op entry. */
export function citedNamesOf({ entry, header }: StoredEvent): string[] {
  return entry.kind === 'coop-erasure' ? [entry.record.session] : (header.coop?.interactions ?? []);
}

export interface Judged {
  findings: Quoting[];
  /** The sessions whose erasure, and the interactions whose late question, would change the findings. */
  dependsOn: string[];
}

export interface JudgedDecision extends Judged {
  /** Present if the Decision cites a confirmation's terms. Give it only Mandates for which `isOwnRoot` holds. */
  judgeRoot?: (root: Entry & { kind: 'mandate' }) => Judged;
}

/** Judges the Co-Op entries that a Decision cites. Nothing of their content leaves this class. */
@Injectable()
export class CitedAnswers {
  constructor(
    private readonly sessions: Sessions,
    private readonly interactions: Interactions,
  ) {}

  async judge({ record, index }: Entry & { kind: 'decision' }, log: LogView): Promise<JudgedDecision> {
    const logged = await log.facts.mentioning(
      'coop',
      record.evidence.map(({ digest }) => digest),
    );
    const cited = [...logged.values()].flatMap(([first = index]) => (first < index ? [first] : []));
    cited.sort((a, b) => a - b);
    const confirmed = new ConfirmedDecision(record, index);
    const sessionOf = new Map<string, string | undefined>();
    const found: Finding[] = [];
    const dependsOn: string[] = [];
    // A few at a time: a Decision may cite a thousand entries of half a megabyte each.
    for (const some of slices(cited, 16)) {
      const read = await this.read(some, log);
      const linked = linkedEvidenceOf(record, index, read.leaves);
      confirmed.add(linked);
      found.push(...linked.flatMap(unquotedEvidenceFindings));
      dependsOn.push(...read.dependsOn);
      for (const [digest, session] of read.sessionOf) sessionOf.set(digest, session);
    }
    const withSessions = (finding: Finding): Quoting => {
      const [session, ...others] = unique(finding.related.flatMap((digest) => sessionOf.get(digest) ?? []));
      return { ...finding, session, otherSessions: others.length > 0 ? others : undefined };
    };
    const judgeRoot: JudgedDecision['judgeRoot'] = (root) => {
      const findings = [confirmed.findingAbout(root.record, root.index) ?? []].flat().map(withSessions);
      return {
        findings,
        dependsOn: findings.flatMap(({ session, otherSessions = [] }) => [session ?? '', ...otherSessions]),
      };
    };
    return {
      findings: [...found, ...confirmed.findings()].map(withSessions),
      dependsOn: unique(dependsOn),
      judgeRoot: confirmed.hasTerms ? judgeRoot : undefined,
    };
  }

  /** The entries at some indexes, and the digests of their sessions, by the digests of their leaves. */
  private async read(some: number[], log: LogView) {
    const [leaves, sessionOf] = [new Map<string, CoopLeaf>(), new Map<string, string | undefined>()];
    const dependsOn: string[] = [];
    const events = await log.events(some);
    const bodies = await this.sessions.decrypt(log, events, LEDGER_ITSELF);
    const questions = await this.questionsOf(some, log);
    const preemptions = await this.interactions
      .threadsIn(log, LEDGER_ITSELF)
      .preemptionsOf(some.filter((index) => isConfirmation(bodies.get(index)?.record.entry.payload)));
    for (const {
      entry: { index, recordedAt },
      leaf,
      header,
    } of events) {
      const body = bodies.get(index);
      const cite: CoopLeaf = { index, recordedAt };
      if (body) {
        const { session, entry } = body.record;
        const { role, refIds } = messageOf(entry);
        const [question, preemptedAt] = [questions.get(topicOf(session, refIds[0])), preemptions.get(index)];
        Object.assign(cite, { session, entry, question, preemptedAt });
        dependsOn.push(header.coop?.session ?? '');
        if (role === 'text' && refIds[0] !== undefined)
          dependsOn.push(body.cipher.tag('interaction', refIds[0]));
      }
      leaves.set(leaf.digest, cite);
      sessionOf.set(leaf.digest, header.coop?.session);
    }
    return { leaves, sessionOf, dependsOn };
  }

  private async questionsOf(answers: number[], log: LogView): Promise<Map<string, LogEntry>> {
    const questions = new Map<string, LogEntry>();
    for (const some of slices(await this.interactions.threadsIn(log, LEDGER_ITSELF).questionsOf(answers), 16))
      for (const {
        record: { session, entry },
      } of (await this.sessions.decrypt(log, await log.events(some), LEDGER_ITSELF)).values())
        questions.set(topicOf(session, messageOf(entry).refIds[0]), entry);
    return questions;
  }
}

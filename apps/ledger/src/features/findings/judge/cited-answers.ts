import { Injectable } from '@nestjs/common';
import { unquotedEvidenceFindings } from '#audit';
import { messageOf, type LogEntry } from '#hcp';
import { linkedEvidenceOf, unique, type CoopLeaf, type Entry } from '#rules';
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

/** Judges the Co-Op entries that a Decision cites. Nothing of their content leaves this class. */
@Injectable()
export class CitedAnswers {
  constructor(
    private readonly sessions: Sessions,
    private readonly interactions: Interactions,
  ) {}

  /** `dependsOn` names the sessions whose erasure, and the interactions whose late question, would change the findings. */
  async judge(
    { record, index }: Entry & { kind: 'decision' },
    log: LogView,
  ): Promise<{ findings: Quoting[]; dependsOn: string[] }> {
    const logged = await log.facts.mentioning(
      'coop',
      record.evidence.map(({ digest }) => digest),
    );
    const cited = [...logged.values()].flatMap(([first = index]) => (first < index ? [first] : []));
    const found = new Map<string, Quoting[]>();
    const dependsOn: string[] = [];
    for (const some of slices(cited, 16)) {
      const events = await log.events(some);
      const bodies = await this.sessions.decrypt(log, events, LEDGER_ITSELF);
      const questions = await this.questionsOf(some, log);
      for (const {
        entry: { index: at, recordedAt },
        leaf,
        header,
      } of events) {
        const body = bodies.get(at);
        const cite: CoopLeaf = { index: at, recordedAt };
        if (body) {
          const { session, entry } = body.record;
          const { role, refIds } = messageOf(entry);
          Object.assign(cite, { entry, question: questions.get(topicOf(session, entry)) });
          dependsOn.push(header.coop?.session ?? '');
          if (role === 'text' && refIds[0] !== undefined)
            dependsOn.push(body.cipher.tag('interaction', refIds[0]));
        }
        const linked = linkedEvidenceOf(record, index, new Map([[leaf.digest, cite]]));
        found.set(
          leaf.digest,
          linked
            .flatMap(unquotedEvidenceFindings)
            .map((each) => ({ ...each, session: header.coop?.session })),
        );
      }
    }
    return { findings: [...found.values()].flat(), dependsOn: unique(dependsOn) };
  }

  private async questionsOf(answers: number[], log: LogView): Promise<Map<string, LogEntry>> {
    const questions = new Map<string, LogEntry>();
    for (const some of slices(await this.interactions.threadsIn(log, LEDGER_ITSELF).questionsOf(answers), 16))
      for (const {
        record: { session, entry },
      } of (await this.sessions.decrypt(log, await log.events(some), LEDGER_ITSELF)).values())
        questions.set(topicOf(session, entry), entry);
    return questions;
  }
}

const topicOf = (session: string, entry: LogEntry): string =>
  JSON.stringify([session, messageOf(entry).refIds[0]]);

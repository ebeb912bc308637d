import type { ActionEnvelope, Decision } from '#hacp';
import type { LogView } from '../../../core/index.js';
import type { FollowUpEntry } from './action-records.js';
import type { IndexedHistory } from './histories.js';
import type { JudgeParts } from './parts.js';

/** A Receipt or an extension record whose envelope is in the log, with all that is logged about that envelope. */
export interface FollowUp {
  entry: FollowUpEntry;
  envelope: ActionEnvelope;
  envelopeIndex: number;
  history: IndexedHistory;
}

/** Reads those of these entries that are follow-ups, apart from DENYs, and loads what the rules ask about them. */
export async function followUpsAt(
  indexes: readonly number[],
  log: LogView,
  { records, histories, authority }: Pick<JudgeParts, 'records' | 'histories' | 'authority'>,
): Promise<FollowUp[]> {
  const found = (await records.withEnvelopes(indexes, log)).flatMap(({ entry, envelope }) =>
    envelope && !(entry.kind === 'receipt' && entry.record.verdict === 'DENY') ? [{ entry, envelope }] : [],
  );
  const historyOf = await histories.of(
    found.map(({ envelope }) => envelope.digest),
    log,
  );
  const followUps = found.map(({ entry, envelope: { record, index, digest } }) => ({
    entry,
    envelope: record,
    envelopeIndex: index,
    history: historyOf(digest),
  }));
  const refs = followUps.map(({ envelope }) => envelope.mandateRef);
  await authority.loadChains(refs, log);
  await authority.loadStandings(refs, log);
  await authority.loadKeys(
    followUps.flatMap((followUp) =>
      keysOf(followUp, authority.standingOf(followUp.envelope.mandateRef).under.decision),
    ),
    log,
  );
  await authority.loadVerifiers(
    followUps.flatMap(({ entry }) => (entry.kind === 'review' ? [] : entry.record.verifier)),
    log,
  );
  return followUps;
}

function keysOf({ entry, envelope, history }: FollowUp, decision?: Decision): string[] {
  const reviews = decision ? history.ownersReviews(decision.principal) : [];
  const handling = entry.kind === 'review' ? undefined : history.handlingBy(entry.record.verifier);
  const outcomes = entry.kind === 'outcome' ? [entry, handling?.settlement ?? entry] : [];
  return [
    envelope.proof.verificationMethod,
    ...[...reviews, ...outcomes].map(({ record }) => record.proof.verificationMethod),
    ...(handling?.allows.map(({ key }) => key) ?? []),
  ];
}

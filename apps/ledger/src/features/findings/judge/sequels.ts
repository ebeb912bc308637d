import type { ActionEnvelope, Decision } from '#hacp';
import type { LogView } from '../../../core/index.js';
import type { SequelEntry } from './action-records.js';
import type { IndexedHistory } from './histories.js';
import type { JudgeParts } from './parts.js';

/** A Receipt or an extension record whose envelope is in the log, with all that is logged about that envelope. */
export interface Sequel {
  entry: SequelEntry;
  envelope: ActionEnvelope;
  envelopeIndex: number;
  history: IndexedHistory;
}

/** Reads those of these entries that are sequels, apart from DENYs, and loads what the rules ask about them. */
export async function sequelsAt(
  indexes: readonly number[],
  log: LogView,
  { records, histories, authority }: Pick<JudgeParts, 'records' | 'histories' | 'authority'>,
): Promise<Sequel[]> {
  const found = (await records.withEnvelopes(indexes, log)).flatMap(({ entry, envelope }) =>
    envelope && !(entry.kind === 'receipt' && entry.record.verdict === 'DENY') ? [{ entry, envelope }] : [],
  );
  const historyOf = await histories.of(
    found.map(({ envelope }) => envelope.digest),
    log,
  );
  const sequels = found.map(({ entry, envelope: { record, index, digest } }) => ({
    entry,
    envelope: record,
    envelopeIndex: index,
    history: historyOf(digest),
  }));
  const refs = sequels.map(({ envelope }) => envelope.mandateRef);
  await authority.loadChains(refs, log);
  await authority.loadStandings(refs, log);
  await authority.loadKeys(
    sequels.flatMap((sequel) =>
      keysOf(sequel, authority.standingOf(sequel.envelope.mandateRef).under.decision),
    ),
    log,
  );
  await authority.loadVerifiers(
    sequels.flatMap(({ entry }) => (entry.kind === 'review' ? [] : entry.record.verifier)),
    log,
  );
  return sequels;
}

function keysOf({ entry, envelope, history }: Sequel, decision?: Decision): string[] {
  const reviews = decision ? history.ownersReviews(decision.principal) : [];
  const handling = entry.kind === 'review' ? undefined : history.handlingBy(entry.record.verifier);
  const outcomes = entry.kind === 'outcome' ? [entry, handling?.settlement ?? entry] : [];
  return [
    envelope.proof.verificationMethod,
    ...[...reviews, ...outcomes].map(({ record }) => record.proof.verificationMethod),
    ...(handling?.allows.map(({ key }) => key) ?? []),
  ];
}

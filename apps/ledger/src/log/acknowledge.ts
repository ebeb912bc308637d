import type { Acknowledgement, LoggedRecord } from '#client';
import { idOf, type Standing } from '#rules';
import type { Outcome } from './sequencer.js';
import type { ProvenEvent, Snapshot } from './snapshot.js';
import type { Submission } from './submission.js';

export interface Written<T = Acknowledgement> {
  created: boolean;
  answer: T;
}

type Proven = Pick<ProvenEvent, 'entry' | 'submitter' | 'salt' | 'leaf' | 'inclusion'>;

export const loggedRecordOf = (event: Proven, snapshot: Snapshot, standing?: Standing): LoggedRecord => ({
  id: idOf(event.entry),
  index: event.entry.index,
  record: event.entry.record,
  submitter: event.submitter,
  salt: event.salt,
  leaf: event.leaf,
  inclusion: event.inclusion,
  checkpoint: snapshot.checkpoint.note,
  standing,
});

/** The proof that a submission is in the log: of its own entry, or of the earlier one that it repeats. */
export async function acknowledge(submission: Submission, outcome: Outcome): Promise<Written<LoggedRecord>> {
  const { content, submitter, salt } = submission;
  const { index, leaf, standing, snapshot } = outcome;
  const [inclusion = []] = await snapshot.inclusionProofs([index]);
  const [first] = leaf ? [] : await snapshot.events([index]);
  const event =
    first ?? (leaf && { entry: { ...content, index, recordedAt: leaf.recordedAt }, submitter, salt, leaf });
  if (!event) throw new RangeError(`entry ${index} is not in its own snapshot`);
  return { created: !first, answer: loggedRecordOf({ ...event, inclusion }, snapshot, standing) };
}

import type { Acknowledgement, LoggedRecord } from '#api';
import { idOf, type Standing } from '#rules';
import { afterPromises, coalesce } from '#scheduling';
import { entryOf } from '../format/event.js';
import type { Submission } from '../format/submission.js';
import type { ProvenEvent, Snapshot } from '../snapshot.js';
import type { Appended } from './sequencer.js';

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

/** The writers of one batch ask together, and their proofs share most of their hashes. */
const inclusionProofOf = coalesce(
  (indexes: number[], snapshot: Snapshot) => snapshot.inclusionProofs(indexes),
  {
    wait: afterPromises,
  },
);

/** The proof that a submission is in the log: of its own entry, or of the earlier one that it repeats. */
export async function acknowledge(
  submission: Submission,
  appended: Appended,
): Promise<Written<LoggedRecord>> {
  const { content, submitter, salt } = submission;
  const { index, leaf, standing, snapshot } = appended;
  const inclusion = await inclusionProofOf(snapshot, index);
  const [first] = leaf ? [] : await snapshot.events([index]);
  const event = first ?? (leaf && { entry: entryOf(content, index, leaf), submitter, salt, leaf });
  if (!event) throw new RangeError(`entry ${index} is not in its own snapshot`);
  return { created: !first, answer: loggedRecordOf(Object.assign(event, { inclusion }), snapshot, standing) };
}

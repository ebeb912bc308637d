import type { Leaf } from '#evidence';
import { Refusal } from '#hacp';
import { applyReservation, type LogState, type ReservationClaim } from '#kinds';
import type { Standing } from '#rules';
import { claimOf, submissionOf, type Submission } from '../format/submission.js';
import type { Batch } from './batch.js';
import { decide, decideClaim, evolve } from './decide.js';
import { placeErasure } from './place-erasure.js';

/** Where a submission stands in the log. */
export interface Placed {
  index: number;
  /** The new entry's leaf. Absent for a repeat of a record that is in the log already. */
  leaf?: Leaf;
  standing?: Standing;
  /** The batch had no room for all the entries that it implies, so it must be submitted again. */
  unfinished?: boolean;
}

/** Decides a submission, and adds it to the batch and the state with whatever it implies. It does no I/O. */
export function place(submission: Submission, log: LogState, batch: Batch): Placed | Refusal {
  const claim = claimOf(submission);
  if (claim && submission.reserves)
    return placeReservation(claim, submission, submission.reserves.envelope, log, batch);
  if (submission.afterStep !== undefined) return placeRotationStep(submission, batch);
  if (submission.erases) return placeErasure(submission, log, batch);
  const admission = decide(submission, log);
  if (admission instanceof Refusal) return admission;
  const add = (each: Submission, standing?: Standing): Leaf => {
    evolve(log, each, batch.nextIndex);
    return batch.add(each, standing);
  };

  const { repeatOf, standing, implied } = admission;
  const index = repeatOf ?? batch.nextIndex;
  const leaf = repeatOf === undefined ? add(submission, standing) : undefined;
  for (const content of implied) {
    const next = submissionOf(content, submission.submitter, Infinity);
    if (!batch.hasRoomFor(next)) return { index, leaf, standing, unfinished: true };
    add(next);
  }
  return { index, leaf, standing, unfinished: false };
}

/** Both records are decided before either is added, so a refused reservation logs nothing. */
function placeReservation(
  claim: ReservationClaim,
  reservation: Submission,
  envelope: Submission,
  log: LogState,
  batch: Batch,
): Placed | Refusal {
  const grant = decideClaim(claim, reservation, envelope, log);
  if (grant instanceof Refusal) return grant;
  if (grant.repeatOf !== undefined) return { index: grant.repeatOf };
  if (!log.digests.has(envelope.recordDigest)) {
    evolve(log, envelope, batch.nextIndex);
    batch.add(envelope);
  }
  const index = batch.nextIndex;
  evolve(log, reservation, index);
  applyReservation(log.budgets, claim.reservation, index, {
    envelope: claim.envelope,
    links: claim.authority.links,
  });
  return { index, leaf: batch.add(reservation, undefined, log.digests.get(envelope.recordDigest)) };
}

/** A step holds for as long as no other has been logged, so of two that race only the first gets in. */
function placeRotationStep(step: Submission, batch: Batch): Placed | Refusal {
  if (step.afterStep !== batch.trees.ledgerKey)
    return new Refusal('ROTATION_REFUSED', "another rotate-key has changed the ledger's keys meanwhile");
  return { index: batch.nextIndex, leaf: batch.add(step) };
}

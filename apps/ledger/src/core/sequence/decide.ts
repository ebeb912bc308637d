import { Refusal } from '#hacp';
import { decideReservation, definitionOf, idErased, type LogState, type ReservationClaim } from '#kinds';
import { cutoffOf, excessesOf, targetOf, type Content, type Standing } from '#rules';
import type { Submission } from '../format/submission.js';

/** What the ledger does with a submission that it does not refuse. */
export interface Admission {
  /** Present if the log holds the record already, at this index. */
  repeatOf?: number;
  standing?: Standing;
  /** Further entries that must be logged with it. */
  implied: Content[];
}

type Candidate = Pick<Submission, 'content' | 'recordDigest' | 'request'>;

/** Decides one submission against the log. It is pure: it reads only `log`, and changes nothing. */
export function decide({ content, recordDigest, request }: Candidate, log: LogState): Admission | Refusal {
  const { record } = content;
  const definition = definitionOf(content);
  const erased = erasedRefusal(definition.endsWith?.(record), log);
  if (erased) return erased;
  // A repeat is a success whatever has happened to its key or to the limits since, so this comes before any refusal.
  const repeatOf = log.digests.get(recordDigest) ?? definition.repeatOf?.(record, log);
  const isChecked = repeatOf === undefined || definition.refusesRepeats;
  const refusal =
    (repeatOf === undefined ? limitRefusal(content, log) : undefined) ??
    (isChecked ? definition.refusal(record, log, request) : undefined);
  return (
    refusal ?? {
      repeatOf,
      standing: definition.standing?.(record, log),
      implied: (definition.implied?.(record, log, request) ?? []) as Content[],
    }
  );
}

/** Decides a reservation that has come with its envelope. If it is new, the envelope must be admissible too. */
export function decideClaim(
  claim: ReservationClaim,
  { content }: Candidate,
  envelope: Candidate,
  log: LogState,
): { repeatOf?: number } | Refusal {
  const grant = erasedRefusal(idsUnder(claim), log) ?? decideReservation(claim, log);
  if (grant instanceof Refusal || grant.repeatOf !== undefined) return grant;
  const admission = limitRefusal(content, log) ?? decide(envelope, log);
  return admission instanceof Refusal ? admission : grant;
}

/** Updates the state with an entry that has been given its index, for the submissions that follow it. */
export function evolve(log: LogState, { content, recordDigest }: Candidate, index: number): void {
  log.digests.set(recordDigest, index);
  const definition = definitionOf(content);
  definition.evolve?.(log, content.record, index);
  const cutoff =
    definition.cutoff && cutoffOf({ ...content, index, recordedAt: new Date(log.now).toISOString() });
  if (cutoff) log.cutoffs.add(targetOf(cutoff), cutoff);
}

/** The ids whose erasure ends a claim. Its chain may come from a cache, but its Decision is closed before any link goes. */
export const idsUnder = ({ authority }: ReservationClaim): string[] => [authority.decision.id];

function erasedRefusal(ids: readonly string[] | undefined, log: LogState): Refusal | undefined {
  const id = ids?.find((each) => log.erasedIds.has(each));
  return id === undefined ? undefined : idErased(id);
}

const limitRefusal = (content: Content, log: LogState): Refusal | undefined =>
  excessesOf(content).find(({ name }) => name === undefined || !log.overlongNames.has(name))?.refusal;

import { afterPassing, type Outcome } from '#hacp';
import type { ReviewState } from './reviews.js';

/** What is known of an action that none of HACP's checks denies. */
export interface Facts {
  /** The REVIEW that those checks give, if they give one. */
  fault?: Outcome;
  isReplay: boolean;
  /** Present if this receiver gave it a REVIEW before. */
  review?: { reasonCodes: string[]; state: () => Promise<ReviewState> };
  firstVerdict: () => Promise<Outcome>;
  askPolicy: () => Promise<Outcome>;
}

export interface Judgement extends Outcome {
  /** As HACP has it, an action that passes every check spends its nonce, whatever the policy then says. */
  spendsNonce?: boolean;
}

export const denial = (reason: string): Outcome => ({ verdict: 'DENY', reasonCodes: [reason] });

/** The verdict on an action that was left before it started. Its agent may sign a new envelope. */
export const RELEASED = denial('RESERVATION_RELEASED');

/** The verdict before any total is asked, or `OPEN` if the person has yet to answer its REVIEW. */
export async function judge({
  fault,
  isReplay,
  review,
  firstVerdict,
  askPolicy,
}: Facts): Promise<Judgement | 'OPEN'> {
  if (isReplay) return denial('REPLAY_DETECTED');
  if (!review) return { ...(await firstVerdict()), spendsNonce: !fault };

  const state = await review.state();
  if (state === 'OPEN') return state;
  if (state !== 'APPROVED') return denial(state);
  // The person approved without knowing that the Decision has been replaced, so that is a new question.
  if (fault && isSuperseded(fault) && !isSuperseded(review)) return fault;
  const policy = await askPolicy();
  if (policy.verdict === 'DENY') return policy;
  const { verdict, reasonCodes } = afterPassing({ verdict: 'ALLOW', reasonCodes: ['HUMAN_APPROVED'] });
  return {
    verdict,
    spendsNonce: true,
    reasonCodes: policy.verdict === 'ALLOW' ? [...reasonCodes, ...policy.reasonCodes] : reasonCodes,
  };
}

const isSuperseded = ({ reasonCodes }: { reasonCodes: string[] }): boolean =>
  reasonCodes.includes('DECISION_SUPERSEDED');

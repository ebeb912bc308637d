import type { Revocation } from './schemas.js';

type Times = Pick<Revocation, 'effectiveAt' | 'createdAt'>;

/** Whether the issuer meant a revocation for later. Both times are by the issuer's clock, so its error cancels out. */
export const isScheduled = ({ effectiveAt, createdAt }: Times): boolean =>
  Date.parse(effectiveAt) > Date.parse(createdAt);

/** Whether the time of a scheduled revocation has come. */
export const isDue = ({ effectiveAt }: Pick<Times, 'effectiveAt'>, now: number): boolean =>
  Date.parse(effectiveAt) <= now;

/** Whether a revocation applies to the present. One that is not scheduled does at once, whatever any clock says. */
export const isInForce = (revocation: Times, now: number): boolean =>
  !isScheduled(revocation) || isDue(revocation, now);

import { describeTie, type Confirmed } from '#evidence';
import { Badge } from './parts.js';
import { legible } from './words.js';

/** Says that a Decision has the terms that the person approved. */
export const Tie = ({ tie }: { tie: Confirmed }) => (
  <>
    {tie.rootMandates.every(({ withinTerms }) => withinTerms) ? (
      <Badge tone={tie.sharedWith.length > 0 ? 'unsure' : 'good'} label="confirmed" />
    ) : (
      <Badge tone="bad" label="exceeded" />
    )}{' '}
    {legible(describeTie(tie), 4000)}.
  </>
);

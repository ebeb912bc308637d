import { COUNT_STARTS_AGAIN, type TermLine } from '#inbox';
import { Busy } from '../parts/page.js';
import { TermLines } from './term-lines.js';

/** What was used under the Decisions that a proposal follows on from. Without it, a total could be renewed unnoticed. */
export const Superseded = ({ lines }: { lines?: TermLine[] }) => (
  <section class="card" aria-label="What was used before">
    <h2 class="label">What was used before</h2>
    {lines ? <TermLines lines={lines} /> : <Busy />}
    <p>
      <strong>{COUNT_STARTS_AGAIN}</strong>
    </p>
  </section>
);

import { actionInWords, type ShownAction } from '#inbox';
import { Reason } from '../parts/agent-text.js';
import { Icon } from '../parts/icon.js';
import { Notice } from '../parts/page.js';
import { TermLines } from '../proposal/term-lines.js';

/** The exact action first, then why the receiver asks, the Decision, and last the agent's own words. Nothing of the action is folded away. */
export function ActionView({ shown }: { shown: ShownAction }) {
  const { headline, parameters, reasons, authority, warnings } = actionInWords(shown);
  return (
    <>
      <section class="card signing" aria-label="The exact action">
        <h2>
          <Icon name="review" />
          The exact action
        </h2>
        <TermLines lines={headline} />
        {parameters.length > 0 && (
          <>
            <h3 class="label">Its other parameters, in full</h3>
            <TermLines lines={parameters} />
          </>
        )}
      </section>
      <section class="card stack tight" aria-label="Why the receiver asks">
        <h2 class="label">Why the receiver asks</h2>
        {reasons.map((reason) => (
          <p class="text">{reason}</p>
        ))}
      </section>
      <section class="card" aria-label="Under your Decision">
        <h2 class="label">Under your Decision</h2>
        <TermLines lines={authority} />
      </section>
      {warnings.map((warning) => (
        <Notice tone="warn">
          <p>{warning}</p>
        </Notice>
      ))}
      <Reason text={shown.rationale} />
    </>
  );
}

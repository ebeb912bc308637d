import { useState } from 'preact/hooks';
import type { Confirmation } from '#approvals';
import { confirmationInWords, gapsIn, supersededInWords } from '#inbox';
import { Reason, Text } from '../parts/agent-text.js';
import { Choice } from '../parts/field.js';
import { Icon } from '../parts/icon.js';
import { Notice } from '../parts/page.js';
import { Failure, useLoaded } from '../parts/task.js';
import type { Reply } from '../requests/reply.js';
import { useSession } from '../session.js';
import { Superseded } from './superseded.js';
import { TermLines } from './term-lines.js';

/** What was said, what was guessed and what will be signed. The button comes after every line, and never floats over them. */
export function ConfirmationView({
  shown,
  reply,
  onApprove,
}: {
  shown: Confirmation;
  reply: Reply;
  onApprove: () => void;
}) {
  const lines = confirmationInWords(shown);
  const guessed = lines.filter(({ origin }) => origin === 'guessed');
  const gaps = gapsIn(shown.terms);
  const { client } = useSession();
  const follows = !!shown.terms.supersedes?.length;
  const superseded = useLoaded(() => supersededInWords(client, shown.terms)).value;
  const [areGuessesRight, setGuessesRight] = useState(guessed.length === 0);
  // The second tap of a double tap was aimed at whatever stood here before.
  const approve = ({ detail }: MouseEvent) => detail <= 1 && onApprove();
  return (
    <>
      <section class="card said" aria-label="What you said">
        <h2 class="label">What you said, as the agent reports it</h2>
        <blockquote>
          {shown.communication.trim() ? (
            <Text lines>{shown.communication}</Text>
          ) : (
            'The agent reports no words of yours.'
          )}
        </blockquote>
      </section>
      <section class="card signing" aria-label="What you will sign">
        <h2>
          <Icon name="proposal" />
          What you will sign
        </h2>
        <TermLines lines={lines} />
      </section>
      {follows && <Superseded lines={superseded} />}
      {gaps.length > 0 && (
        <Notice tone="warn">
          {gaps.map((gap) => (
            <p>{gap}</p>
          ))}
          <p>You can add a limit under “Change limits”.</p>
        </Notice>
      )}
      <Reason text={shown.rationale} />
      {guessed.length > 0 && (
        <section class="guesses stack tight" aria-label="What was guessed">
          <h2>
            {guessed.length === 1
              ? 'One value was guessed. Is it right?'
              : `${guessed.length} values were guessed. Are they right?`}
          </h2>
          <ul>
            {guessed.map(({ label, text }) => (
              <li class="text">
                {label}: <strong>{text}</strong>
              </li>
            ))}
          </ul>
          <Choice checked={areGuessesRight} onChange={setGuessesRight}>
            Yes, that is what I want
          </Choice>
        </section>
      )}
      <Failure error={reply.error} />
      <button
        class="primary"
        disabled={!areGuessesRight || (follows && !superseded) || reply.isBusy}
        onClick={approve}
      >
        <Icon name="proposal" />
        {reply.isBusy ? 'Signing…' : 'Approve and sign'}
      </button>
    </>
  );
}

import type { ActionSummary } from '#approvals';
import { endingInWords, localTime, valueInWords } from '#inbox';
import { Text } from '../parts/agent-text.js';
import { Badge } from '../parts/page.js';
import { PageEnd, usePaged } from '../parts/paged.js';
import { useSession } from '../session.js';

const VERDICTS = {
  ALLOW: <Badge tone="good">Allowed</Badge>,
  REVIEW: <Badge tone="warn">Held for review</Badge>,
  DENY: <Badge tone="bad">Denied</Badge>,
};

/** What agents tried under a Decision, as receivers reported it to the ledger. */
export function Actions({ decision }: { decision: string }) {
  const { client } = useSession();
  const list = usePaged((page) => client.actions(decision, page));
  return (
    <div class="stack tight">
      {list.value?.items.length === 0 && <p class="hint">No receiver has reported an action.</p>}
      <ul class="rows">
        {list.value?.items.map((summary) => (
          <Action summary={summary} />
        ))}
      </ul>
      <PageEnd of={list} />
    </div>
  );
}

function Action({ summary }: { summary: ActionSummary }) {
  const { time, agent, receiver, verdict, action, target, amount, unverified } = summary;
  return (
    <li>
      <p class="spread">
        <strong>
          <Text>{amount ? valueInWords(amount) : (action ?? 'An action')}</Text>
        </strong>
        {VERDICTS[verdict]}
      </p>
      {unverified && <Badge tone="warn">Receiver not verified</Badge>}
      {endingInWords(summary).map(({ text, isWarning }) => (
        <p class={isWarning ? 'text caution' : 'text'}>{text}</p>
      ))}
      <p class="hint">{localTime(time)}</p>
      {Object.entries({ Action: amount && action, At: target, By: agent, Receiver: receiver }).map(
        ([name, text]) =>
          text && (
            <p class="hint">
              {name}: <Text>{text}</Text>
            </p>
          ),
      )}
    </li>
  );
}

import { useState } from 'preact/hooks';
import { APPROVAL_LIMITS, type InboxItem } from '#approvals';
import { number } from '#words';
import { Text } from '../parts/agent-text.js';
import { bound, Field } from '../parts/field.js';
import { Title } from '../parts/page.js';
import { Failure, onSubmit } from '../parts/task.js';
import { RelativeTime } from '../parts/time.js';
import { useSession } from '../session.js';

/** Sends the person's reply to a request, and shows the request as it then is. */
export interface Reply {
  isBusy: boolean;
  error?: Error;
  clearError: () => void;
  send: (call: () => Promise<InboxItem>) => void;
}

export interface RequestProps {
  item: InboxItem;
  reply: Reply;
}

/** The title is always ours. An agent's words never head a page. */
export const RequestHeader = ({ item, title }: { item: InboxItem; title: string }) => (
  <header>
    <Title>{title}</Title>
    <p class="hint">
      From{' '}
      <strong>
        <Text>{item.agent}</Text>
      </strong>
    </p>
    {item.type !== 'notification' && (
      <p class="hint">
        Expires <RelativeTime time={item.expiresAt} />
      </p>
    )}
  </header>
);

/** Free text, which answers a question in place of a value, and rejects a proposal. */
export function OwnWords(
  props: RequestProps & { label: string; hint: string; action: string; tone: string },
) {
  const { client } = useSession();
  const [text, setText] = useState('');
  const { item, reply } = props;
  const most = APPROVAL_LIMITS.textCharacters;
  const fault =
    text.length > most && `This has ${number(text.length)} characters. The most is ${number(most)}.`;
  return (
    <form
      class="stack"
      onSubmit={onSubmit(() => fault || reply.send(() => client.answer(item.id, { text })))}
    >
      <Field label={props.label} hint={props.hint} fault={fault}>
        {(control) => <textarea {...control} {...bound(text, setText)} rows={4} dir="auto" />}
      </Field>
      <Failure error={reply.error} />
      <button class={props.tone} disabled={reply.isBusy}>
        {props.action}
      </button>
    </form>
  );
}

import { useState } from 'preact/hooks';
import type { InboxSummary } from '#approvals';
import type { LiveInbox } from '../live-inbox.js';
import { Text } from '../parts/agent-text.js';
import { Icon } from '../parts/icon.js';
import { Busy, Title } from '../parts/page.js';
import { PageEnd, usePaged } from '../parts/paged.js';
import { RelativeTime } from '../parts/time.js';
import { hrefOf } from '../route.js';
import { useSession } from '../session.js';

const KINDS = {
  proposal: 'Asks you to sign',
  review: 'Asks you to allow an action',
  question: 'Question',
  notification: 'Notification',
};

export function RequestList({ inbox: { page, error } }: { inbox: LiveInbox }) {
  const { device } = useSession();
  const [showsOlder, setShowsOlder] = useState(false);
  return (
    <>
      <header>
        <Title>Inbox</Title>
        <p class="hint">
          <Text>{device.key.controller}</Text>
        </p>
      </header>
      {!page && !error && <Busy />}
      {page?.items.length === 0 && !error && (
        <div class="statement stack tight">
          <span class="emblem large good">
            <Icon name="check" />
          </span>
          <h2>Nothing is waiting</h2>
          <p>When an agent asks you something, it appears here at once.</p>
        </div>
      )}
      <div aria-live="polite">{page && <Rows items={page.items} />}</div>
      {page?.next &&
        (showsOlder ? (
          <Older from={page.next} />
        ) : (
          <button onClick={() => setShowsOlder(true)}>Show older</button>
        ))}
    </>
  );
}

function Older({ from }: { from: string }) {
  const { client, revision } = useSession();
  const older = usePaged(({ cursor = from, limit }) => client.list({ cursor, limit }), [revision]);
  return (
    <>
      <Rows items={older.value?.items ?? []} />
      <PageEnd of={older} />
    </>
  );
}

const Rows = ({ items }: { items: InboxSummary[] }) => (
  <ul class="stack tight">
    {items.map(({ id, type, agent, title, createdAt, expiresAt }) => (
      <li key={id}>
        <a class={`card request ${type}`} href={hrefOf('requests', id)}>
          <span class={`emblem ${type === 'proposal' || type === 'review' ? 'brand' : 'plain'}`}>
            <Icon name={type} />
          </span>
          <span class="summary">
            <span class="label">{KINDS[type]}</span>
            <span class="title">{title.trim() ? <Text>{title}</Text> : 'No title'}</span>
            <span class="hint">
              <Text>{agent}</Text>
            </span>
            <span class="hint">
              <RelativeTime time={createdAt} />
              {type !== 'notification' && (
                <>
                  {' · expires '}
                  <RelativeTime time={expiresAt} />
                </>
              )}
            </span>
          </span>
          <Icon name="next" />
        </a>
      </li>
    ))}
  </ul>
);

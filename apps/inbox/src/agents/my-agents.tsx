import { Icon } from '../parts/icon.js';
import { Title } from '../parts/page.js';
import { PageEnd, usePaged } from '../parts/paged.js';
import { useSession } from '../session.js';
import { AuthorityCard } from './authority-card.js';
import { revoke } from './revoke.js';

export function MyAgents() {
  const { client, revision } = useSession();
  const list = usePaged((page) => client.authority(page), [revision]);
  const end = (id: string) =>
    revoke(client, id, 'Revoked by the principal in the web inbox').then(list.reload);
  return (
    <>
      <header>
        <Title>My agents</Title>
        <p class="hint">Who may act in your name, what they have done, and what is left.</p>
      </header>
      {list.value?.items.length === 0 && (
        <div class="statement stack tight">
          <span class="emblem large plain">
            <Icon name="agents" />
          </span>
          <h2>No agent holds authority</h2>
          <p>What you approve is listed here, where you can revoke it.</p>
        </div>
      )}
      {list.value?.items.map((authority) => (
        <AuthorityCard key={authority.decision.id} listed={authority} end={end} />
      ))}
      <PageEnd of={list} />
    </>
  );
}

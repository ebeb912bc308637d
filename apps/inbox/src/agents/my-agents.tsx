import { useState } from 'preact/hooks';
import type { Authority } from '#approvals';
import { localTime, termsInWords } from '#inbox';
import { capitalized } from '#words';
import { Text } from '../parts/agent-text.js';
import { Icon } from '../parts/icon.js';
import { Badge, Title, type Tone } from '../parts/page.js';
import { PageEnd, usePaged } from '../parts/paged.js';
import { TermLines } from '../proposal/term-lines.js';
import { useSession } from '../session.js';
import { Actions } from './actions.js';
import { holdersOf, mayHold, type Holder, type Standing } from './holders.js';
import { revoke, RevokeButton } from './revoke.js';

const TONES: Record<Standing, Tone> = {
  'in force': 'good',
  'not yet valid': 'warn',
  unknown: 'warn',
  ended: 'plain',
  revoked: 'bad',
  invalid: 'bad',
};

export function MyAgents() {
  const { client, revision } = useSession();
  const list = usePaged((page) => client.authority(page), [revision]);
  const end = (id: string) =>
    revoke(client, id, 'Revoked by the principal in the web inbox').then(list.reload);
  return (
    <>
      <header>
        <Title>My agents</Title>
        <p class="hint">Who may act in your name, and what they have done.</p>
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
        <AuthorityCard key={authority.decision.id} authority={authority} end={end} />
      ))}
      <PageEnd of={list} />
    </>
  );
}

type End = (id: string) => Promise<void>;

function AuthorityCard({ authority, end }: { authority: Authority; end: End }) {
  const { decision, status, moreMandates } = authority;
  const [showsActions, setShowsActions] = useState(false);
  const holders = holdersOf(authority);
  const { principal, intent, constraints } = decision;
  const mandate = { subject: '', audience: [], notAfter: decision.createdAt, maxDelegationDepth: 0 };
  const limits = termsInWords({ principal, intent, constraints, mandate }).filter(({ path }) =>
    /^\/(constraints|intent\/(type|parameters))/.test(path),
  );
  const isLive = status !== 'REVOKED' && (moreMandates || holders.length === 0 || holders.some(mayHold));
  return (
    <article class="card authority stack">
      <div>
        <h2>
          <Text>{intent.statement.trim() || intent.type}</Text>
        </h2>
        <p class="hint">Signed {localTime(decision.createdAt)}</p>
      </div>
      <Holders holders={holders} end={end} />
      {holders.length === 0 && <p class="hint">{status === 'REVOKED' ? 'Revoked.' : 'No agent holds it.'}</p>}
      {moreMandates && <p class="hint">More agents hold it than are listed. Revoking it ends all of them.</p>}
      <div class="rows">
        <details>
          <summary>The limits</summary>
          <TermLines lines={limits} />
        </details>
        <details onToggle={({ currentTarget }) => setShowsActions(currentTarget.open)}>
          <summary>What was done with it</summary>
          {showsActions && <Actions decision={decision.id} />}
        </details>
      </div>
      {isLive && (
        <RevokeButton label="Revoke" act={() => end(decision.id)}>
          End this authority, for the agent and all its sub-agents?
        </RevokeButton>
      )}
    </article>
  );
}

const Holders = ({ holders, end }: { holders: Holder[]; end: End }) => (
  <ul class="holders stack tight">
    {holders.map((holder) => {
      const { mandate, standing, until, delegates } = holder;
      const isSubAgent = mandate.parentMandateRef !== undefined;
      return (
        <li key={mandate.id}>
          <p class="spread">
            <span class="label">{isSubAgent ? 'Sub-agent' : 'Agent'}</span>
            <Badge tone={TONES[standing]}>{capitalized(standing)}</Badge>
          </p>
          <p class="value">
            <Text>{mandate.subject}</Text>
          </p>
          {standing !== 'revoked' && (
            <p class="hint">
              Until {localTime(until)}, with <Text>{mandate.audience.join(', ')}</Text>
            </p>
          )}
          {isSubAgent && mayHold(holder) && (
            <RevokeButton quiet label="Revoke this sub-agent" act={() => end(mandate.id)}>
              End this sub-agent's authority, and any that it passed on?
            </RevokeButton>
          )}
          {delegates.length > 0 && <Holders holders={delegates} end={end} />}
        </li>
      );
    })}
  </ul>
);

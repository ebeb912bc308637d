import { useState } from 'preact/hooks';
import type { Authority } from '#approvals';
import { localTime, ONLY_RESERVED_COUNTS, termsInWords, unreservedWarning, usageUnder } from '#inbox';
import { Text } from '../parts/agent-text.js';
import { Notice } from '../parts/page.js';
import { Failure, useLoaded } from '../parts/task.js';
import { TermLines } from '../proposal/term-lines.js';
import { useSession } from '../session.js';
import { Actions } from './actions.js';
import { HolderList, type End } from './holder-list.js';
import { holdersOf, mayHold } from './holders.js';
import { RevokeButton } from './revoke.js';
import { Meters } from './usage.js';

export function AuthorityCard({ listed, end }: { listed: Authority; end: End }) {
  const { client } = useSession();
  // A list leaves out the usage of some Mandates, and asking for one Decision gives it all.
  const [timesAsked, setTimesAsked] = useState(0);
  const alone = useLoaded(
    async () =>
      timesAsked > 0 ? (await client.authority({ decision: listed.decision.id })).items[0] : undefined,
    [timesAsked, listed],
  );
  const authority = (!alone.error && alone.value) || listed;
  const { decision, status, moreMandates } = authority;
  const [showsActions, setShowsActions] = useState(false);
  const holders = holdersOf(authority);
  const { principal, intent, constraints } = decision;
  const mandate = { subject: '', audience: [], notAfter: decision.createdAt, maxDelegationDepth: 0 };
  const limits = termsInWords({ principal, intent, constraints, mandate }).filter(({ path }) =>
    /^\/(constraints|intent\/(type|parameters))/.test(path),
  );
  const isLive = status !== 'REVOKED' && (moreMandates || holders.length === 0 || holders.some(mayHold));
  const usage = usageUnder(authority, decision);
  const isUnread = !usage || authority.mandates.some((held) => !usageUnder(authority, held.mandate));
  const warning = unreservedWarning(authority);
  return (
    <article class="card authority stack">
      <div>
        <h2>
          <Text>{intent.statement.trim() || intent.type}</Text>
        </h2>
        <p class="hint">Signed {localTime(decision.createdAt)}</p>
      </div>
      {usage && usage.length > 0 && (
        <div class="stack tight">
          <Meters lines={usage} hasEnded={!isLive} />
          {!warning && <p class="hint">{ONLY_RESERVED_COUNTS}</p>}
        </div>
      )}
      {warning && (
        <Notice tone="warn">
          <p>{warning}</p>
        </Notice>
      )}
      <HolderList authority={authority} holders={holders} end={end} />
      {isUnread && (
        <Notice>
          <p>What is used of {usage ? "some agents' totals" : 'its totals'} has not been read.</p>
          <button class="link" onClick={() => setTimesAsked(timesAsked + 1)}>
            Read it now
          </button>
        </Notice>
      )}
      <Failure error={alone.error} />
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

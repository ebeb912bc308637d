import { useEffect, useErrorBoundary, useMemo } from 'preact/hooks';
import { hasCode, isOutage } from '#hacp';
import { MyAgents } from './agents/my-agents.js';
import { AddDevice } from './devices/add-device.js';
import { DeviceList } from './devices/device-list.js';
import { LostDevice } from './devices/lost-device.js';
import { KeyRefused } from './enrolment/key-refused.js';
import type { Unlocked } from './key/device-key.js';
import { useLiveInbox, type LiveInbox } from './live-inbox.js';
import { Icon } from './parts/icon.js';
import { Notice } from './parts/page.js';
import { Failure } from './parts/task.js';
import { RequestList } from './requests/request-list.js';
import { RequestPage } from './requests/request-page.js';
import { hrefOf, type Route } from './route.js';
import { clientOf, keyRefusalIn, SessionContext } from './session.js';

const TABS = [
  { page: '', icon: 'inbox', name: 'Inbox' },
  { page: 'agents', icon: 'agents', name: 'My agents' },
  { page: 'devices', icon: 'device', name: 'Devices' },
] as const;

/** The pages of a person whose key is enrolled and unlocked. */
export function Shell({ unlocked, route }: { unlocked: Unlocked; route: Route }) {
  const client = useMemo(() => clientOf(unlocked), [unlocked.signer]);
  const inbox = useLiveInbox(client);
  const { page, error, revision } = inbox;
  const count = page?.items.length ? `${page.items.length}${page.next ? '+' : ''}` : undefined;
  useEffect(() => void (document.title = count ? `(${count}) Inbox` : 'Inbox'), [count]);

  const refusal = keyRefusalIn(error);
  if (refusal)
    return (
      <main class="alone">
        <KeyRefused device={unlocked.device} why={refusal} />
      </main>
    );
  const current = TABS.find((tab) => tab.page === route.page) ?? TABS[0];
  return (
    <SessionContext.Provider value={{ device: unlocked.device, client, revision }}>
      <nav aria-label="Sections">
        {TABS.map((tab) => (
          <a href={hrefOf(tab.page)} aria-current={tab === current ? 'page' : undefined}>
            <Icon name={tab.icon} />
            {tab.name}
            {tab.page === '' && count && <span class="count">{count}</span>}
          </a>
        ))}
      </nav>
      <main class="stack">
        {error && <Disconnected error={error} />}
        <Page key={hrefOf(route.page, route.id)} route={route} inbox={inbox} />
      </main>
    </SessionContext.Provider>
  );
}

function Page({ route: { page, id }, inbox }: { route: Route; inbox: LiveInbox }) {
  const [crash] = useErrorBoundary() as [Error | undefined, unknown];
  if (crash) return <Failure error={new Error(`This page cannot be shown: ${crash.message}`)} />;
  if (page === 'requests' && id) return <RequestPage id={id} />;
  if (page === 'agents') return <MyAgents />;
  if (page !== 'devices') return <RequestList inbox={inbox} />;
  if (id === 'add') return <AddDevice />;
  return id === 'lost' ? <LostDevice /> : <DeviceList />;
}

function Disconnected({ error }: { error: Error }) {
  if (!isOutage(error)) return <Failure error={error} />;
  const state = hasCode(error, 'APPROVALS_UNREACHABLE') ? 'Offline.' : 'The service is unavailable.';
  return (
    <Notice tone="warn" role="status">
      <p>
        <strong>{state}</strong> What you see may be out of date. Reconnecting…
      </p>
    </Notice>
  );
}

import type { ComponentChildren, ComponentType } from 'preact';
import { useEffect, useErrorBoundary, useMemo, useRef, useState } from 'preact/hooks';
import { quote } from '#hacp';
import { Banner, capitalized, ChartPatterns, legible, Links } from '#view';
import { Failure } from './feedback.js';
import { ActionPage } from './pages/action.js';
import { DecisionPage } from './pages/decision.js';
import { FindingsPage } from './pages/findings.js';
import { AgentPage, PersonPage } from './pages/identity.js';
import { OverviewPage } from './pages/overview.js';
import type { PageProps } from './pages/page.js';
import { SearchPage } from './pages/search.js';
import { SignIn } from './pages/sign-in.js';
import { VerifyPage } from './pages/verify.js';
import { hrefOfName, useRoute } from './route.js';
import { clientOf, savedSession, saveSession, type Session } from './session.js';
import { endAtProvider } from './single-sign-on.js';

const MENU = { '': 'Overview', findings: 'Findings', search: 'Search', verify: 'Verify a bundle' };

const PAGES = new Map<string, ComponentType<PageProps>>([
  ['', OverviewPage],
  ['findings', FindingsPage],
  ['search', SearchPage],
  ['decision', DecisionPage],
  ['action', ActionPage],
  ['person', PersonPage],
  ['agent', AgentPage],
]);

export function App() {
  const { page, params, visit } = useRoute();
  const [session, setSession] = useState(savedSession);
  const [ended, setEnded] = useState<Error>();
  const ledger = useMemo(() => session && clientOf(session, (why) => change(undefined, why)), [session]);
  const main = useRef<HTMLElement>(null);
  useEffect(() => {
    document.title = `${PAGES.has(page) || page === 'verify' ? capitalized(page || 'overview') : 'No such page'} · HACP Ledger`;
    if (visit === 0) return;
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [visit]);
  const change = (next?: Session, why?: Error) => {
    if (session?.provider) endAtProvider(session.provider);
    setEnded(why);
    saveSession(next);
    setSession(next);
  };

  function content() {
    if (page === 'verify')
      return <VerifyPage pinnedKey={session?.isPinned ? session.verifierKey : undefined} />;
    if (!session || !ledger) return <SignIn onDone={change} ended={ended} />;
    const Page = PAGES.get(page);
    if (!Page) return <Refused error={new Error(`the console has no page ${quote(page)}`)} />;
    return (
      <Links.Provider value={hrefOfName}>
        {session.parties && (
          <Banner tone="unsure">
            <p>
              Every view is partial: this token reads only what concerns{' '}
              <bdi>{legible(session.parties.join(', '), 1000)}</bdi>.
            </p>
          </Banner>
        )}
        <Page ledger={ledger} params={params} />
        <p class="anchor">
          Proofs are checked in this browser against <code>{session.verifierKey}</code>,{' '}
          {session.isPinned
            ? 'the key that you gave, or one that it has handed over to.'
            : 'which this server named itself. To pin the key, sign in with it.'}{' '}
          Times are UTC.
        </p>
      </Links.Provider>
    );
  }

  return (
    <>
      <header class="bar">
        <div>
          <strong>HACP Ledger</strong>
          <nav aria-label="Pages">
            {Object.entries(MENU).map(([path, title]) => (
              <a href={`#/${path}`} aria-current={path === page ? 'page' : undefined}>
                {title}
              </a>
            ))}
          </nav>
          {session && <button onClick={() => change()}>Sign out</button>}
        </div>
      </header>
      <main ref={main} tabIndex={-1}>
        <Boundary key={`${visit} ${Boolean(session)}`}>{content()}</Boundary>
        <ChartPatterns />
      </main>
    </>
  );
}

/** A page that throws, as on a bad filter, is replaced whole, so that no part of it is taken for an answer. */
function Boundary({ children }: { children: ComponentChildren }) {
  const [error] = useErrorBoundary() as [Error | undefined, unknown];
  return error ? <Refused error={error} /> : <>{children}</>;
}

const Refused = ({ error }: { error: Error }) => (
  <>
    <h1>This page cannot be shown</h1>
    <Failure error={error} />
    <p>Go back, or correct the address.</p>
  </>
);

import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import { DecisionPage } from './decision.js';
import { OverviewPage } from './overview.js';
import { SearchPage } from './search.js';
import { clientOf, savedSession, saveSession, SignIn, type Session } from './sign-in.js';
import { VerifyPage } from './verify.js';

const PAGES = { '': 'Overview', search: 'Search', verify: 'Verify a bundle' };

export function App() {
  const [hash, setHash] = useState(location.hash);
  const [session, setSession] = useState(savedSession);
  const ledger = useMemo(() => session && clientOf(session), [session]);
  const main = useRef<HTMLElement>(null);
  const [, page = '', query = ''] = /^#\/(\w*)\??(.*)/.exec(hash) ?? [];
  const params = Object.fromEntries(new URLSearchParams(query));

  useEffect(() => {
    addEventListener('hashchange', () => {
      setHash(location.hash);
      main.current?.focus({ preventScroll: true });
    });
  }, []);
  const change = (next?: Session) => {
    saveSession(next);
    setSession(next);
  };

  function content() {
    if (page === 'verify') return <VerifyPage pinnedKey={session?.isPinned ? session.verifierKey : ''} />;
    if (!ledger) return <SignIn onDone={change} />;
    if (page === 'search') return <SearchPage key={hash} ledger={ledger} params={params} />;
    return page === 'decision' ? (
      <DecisionPage key={params.id} ledger={ledger} params={params} />
    ) : (
      <OverviewPage ledger={ledger} />
    );
  }

  return (
    <>
      <header class="bar">
        <div>
          <strong>HACP Ledger</strong>
          <nav aria-label="Pages">
            {Object.entries(PAGES).map(([path, title]) => (
              <a href={`#/${path}`} aria-current={path === page ? 'page' : undefined}>
                {title}
              </a>
            ))}
          </nav>
          {session && <button onClick={() => change()}>Sign out</button>}
        </div>
      </header>
      <main ref={main} tabIndex={-1}>
        {content()}
        {session && page !== 'verify' && (
          <p class="anchor">
            Proofs are checked in this browser against <code>{session.verifierKey}</code>,{' '}
            {session.isPinned
              ? 'the key that you gave.'
              : 'which this server named itself. To pin the key, sign in with it.'}{' '}
            Times are UTC.
          </p>
        )}
      </main>
    </>
  );
}

import { LedgerClient } from '#client';
import { LEDGER_URL } from './ledger-url.js';
import { browserRotations } from './rotation-store.js';
import { tokenSourceOf, type ProviderSession } from './single-sign-on.js';

export interface Session {
  /** A session has either this or `provider`. */
  token?: string;
  provider?: ProviderSession;
  verifierKey: string;
  isPinned: boolean;
  /** Present if the token reads only what concerns these parties. */
  parties?: string[];
}

export { LEDGER_URL };

export const ROTATIONS = browserRotations(LEDGER_URL);

/** `onEnded` is called if a single sign-on can no longer be renewed. */
export function clientOf(session: Session, onEnded?: (why: Error) => void): LedgerClient {
  const { token, provider, verifierKey } = session;
  const getToken = provider && tokenSourceOf(provider, { onRefresh: () => saveSession(session), onEnded });
  return new LedgerClient({
    url: LEDGER_URL,
    token,
    getToken,
    verifierKey,
    rotations: ROTATIONS,
    retries: 1,
  });
}

/** The token lasts as long as the tab, and is never in a URL. */
export const savedSession = (): Session | undefined =>
  (JSON.parse(sessionStorage.getItem(LEDGER_URL) ?? 'null') as Session | null) ?? undefined;
export const saveSession = (session?: Session): void =>
  sessionStorage.setItem(LEDGER_URL, JSON.stringify(session ?? null));

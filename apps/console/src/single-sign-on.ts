import type { SignInInfo } from '#api';
import { Refusal } from '#hacp';
import { isFresh, Provider, type Credentials, type PendingCodeFlow, type ProviderSettings } from '#sign-in';
import { LEDGER_URL } from './ledger-url.js';

const PENDING = `${LEDGER_URL} pending`;

/** A sign-in through the identity provider. */
export interface ProviderSession {
  settings: ProviderSettings;
  credentials: Credentials;
  isEnded?: boolean;
}

/** What this tab keeps while it is at the provider. */
interface Pending {
  settings: ProviderSettings;
  flow: PendingCodeFlow;
  /** The page that was asked for. */
  hash: string;
  /** The verifier key, if the person gave one. */
  key?: string;
}

export async function goToProvider(
  { issuer, audience, clientId = '', scope }: SignInInfo,
  key?: string,
): Promise<void> {
  if (!isSecureContext) throw new Error('single sign-on needs the console to be served over https');
  const settings = { issuer, audience, clientId, scope };
  const { url, pending: flow } = await new Provider(settings).beginCodeFlow(LEDGER_URL);
  sessionStorage.setItem(
    PENDING,
    JSON.stringify({ settings, flow, hash: location.hash, key } satisfies Pending),
  );
  location.assign(url);
}

/** The provider's answer leaves the address before anything is drawn, so that its code stays out of the history. */
let answer = takeAnswer();

function takeAnswer(): { url: URL; pending: Pending | null } | undefined {
  const url = new URL(location.href);
  if (!['code', 'state', 'error'].some((name) => url.searchParams.has(name))) return undefined;
  const pending = JSON.parse(sessionStorage.getItem(PENDING) ?? 'null') as Pending | null;
  sessionStorage.removeItem(PENDING);
  history.replaceState(null, '', LEDGER_URL + (pending?.hash ?? url.hash));
  return { url, pending };
}

export const isBackFromProvider = (): boolean => answer !== undefined;

/** Exchanges the provider's answer for tokens. An answer is used once. */
export async function finishAtProvider(): Promise<{ provider: ProviderSession; key?: string }> {
  const { url, pending } = answer ?? {};
  answer = undefined;
  if (!url || !pending) throw new Error('this tab did not begin that sign-in, so it is ignored');
  const { settings, flow, key } = pending;
  return { provider: { settings, credentials: await new Provider(settings).endCodeFlow(url, flow) }, key };
}

interface Listeners {
  onRefresh: () => void;
  onEnded?: (why: Error) => void;
}

/** Gives the access token. It refreshes the session in place when need be. */
export function tokenSourceOf(
  session: ProviderSession,
  { onRefresh, onEnded }: Listeners,
): () => Promise<string> {
  const provider = new Provider(session.settings);
  let refreshing: Promise<void> | undefined;
  async function refresh(): Promise<void> {
    try {
      session.credentials = await provider.refresh(session.credentials);
      // The person may have signed out meanwhile, and the session must not be saved again then.
      if (!session.isEnded) onRefresh();
    } catch (error) {
      if (!session.isEnded && error instanceof Refusal && error.code === 'UNAUTHENTICATED') onEnded?.(error);
      throw error;
    }
  }
  return async () => {
    // Requests share one refresh, since a provider takes a refresh token that is used twice for a stolen one.
    if (!isFresh(session.credentials))
      await (refreshing ??= refresh().finally(() => (refreshing = undefined)));
    return session.credentials.accessToken;
  };
}

/** Signing out does not depend on the provider's answer, since the tab forgets the tokens in any case. */
export function endAtProvider(session: ProviderSession): void {
  session.isEnded = true;
  new Provider(session.settings).revoke(session.credentials).catch(() => undefined);
}

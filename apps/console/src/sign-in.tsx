import { useState } from 'preact/hooks';
import { describeLedger, LedgerClient } from '#client';
import { Failure, fieldsOf } from './load.js';

export interface Session {
  token: string;
  verifierKey: string;
  isPinned: boolean;
}

const url = new URL('.', location.href).href;

export const clientOf = (session: Session): LedgerClient => new LedgerClient({ url, ...session, retries: 1 });

/** The token lasts as long as the tab, and is never in a URL. */
export const savedSession = (): Session | undefined =>
  (JSON.parse(sessionStorage.getItem(url) ?? 'null') as Session | null) ?? undefined;
export const saveSession = (session?: Session): void =>
  sessionStorage.setItem(url, JSON.stringify(session ?? null));

export function SignIn({ onDone }: { onDone: (session: Session) => void }) {
  const [error, setError] = useState<Error>();
  async function signIn({ token = '', key }: Record<string, string>) {
    const session = {
      token,
      verifierKey: key || (await describeLedger({ url })).verifierKey,
      isPinned: Boolean(key),
    };
    await clientOf(session).overview();
    onDone(session);
  }
  return (
    <>
      <h1>Sign in</h1>
      <form class="stack" onSubmit={(event) => void signIn(fieldsOf(event)).catch(setError)}>
        <label>
          Token <small>It needs the role reader.</small>
          <input name="token" type="password" required autocomplete="off" />
        </label>
        <label>
          Verifier key{' '}
          <small>Optional. From the operator, so that proofs do not rest on this server's word.</small>
          <input name="key" spellcheck={false} />
        </label>
        <button class="main">Sign in</button>
      </form>
      <p>
        You need no token to <a href="#/verify">verify a bundle</a>.
      </p>
      {error && <Failure error={error} />}
    </>
  );
}

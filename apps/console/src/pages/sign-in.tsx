import { useEffect, useRef, useState } from 'preact/hooks';
import type { SignInInfo } from '#api';
import { describeLedger } from '#client';
import { Busy, Failure } from '../feedback.js';
import { fieldsOf, submitting } from '../form-fields.js';
import { clientOf, LEDGER_URL, type Session } from '../session.js';
import { finishAtProvider, goToProvider, isBackFromProvider } from '../single-sign-on.js';

/** `ended` is why the last session is over, if the person did not sign out. */
export function SignIn({ onDone, ended }: { onDone: (session: Session) => void; ended?: Error }) {
  const [error, setError] = useState(ended);
  const [offered, setOffered] = useState<SignInInfo>();
  const [isFinishing, setIsFinishing] = useState(isBackFromProvider);
  const form = useRef<HTMLFormElement>(null);
  async function signIn({ key, ...access }: Pick<Session, 'token' | 'provider'> & { key?: string }) {
    const session = {
      ...access,
      verifierKey: key ?? (await describeLedger({ url: LEDGER_URL })).verifierKey,
      isPinned: key !== undefined,
    };
    const { parties } = await clientOf(session).overview();
    onDone({ ...session, parties });
  }
  useEffect(() => {
    // If the ledger cannot be reached, signing in with a token will say so.
    describeLedger({ url: LEDGER_URL }).then(
      (info) => setOffered(info.signIn),
      () => undefined,
    );
    if (isFinishing)
      void finishAtProvider()
        .then(signIn)
        .catch(setError)
        .finally(() => setIsFinishing(false));
  }, []);
  const signOn = (info: SignInInfo) =>
    void goToProvider(info, form.current ? fieldsOf(form.current).key : undefined).catch(setError);

  if (isFinishing) return <Busy />;
  return (
    <>
      <h1>Sign in</h1>
      <form ref={form} class="stack" onSubmit={submitting((fields) => void signIn(fields).catch(setError))}>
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
        {offered?.clientId && (
          <button type="button" onClick={() => signOn(offered)}>
            Use single sign-on in place of a token
          </button>
        )}
      </form>
      <p>
        You need no token to <a href="#/verify">verify a bundle</a>.
      </p>
      {error && <Failure error={error} />}
    </>
  );
}

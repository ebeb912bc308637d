import { useState } from 'preact/hooks';
import { describeLedger } from '#client';
import { Failure } from '../feedback.js';
import { submitting } from '../form-fields.js';
import { clientOf, LEDGER_URL, type Session } from '../session.js';

export function SignIn({ onDone }: { onDone: (session: Session) => void }) {
  const [error, setError] = useState<Error>();
  async function signIn({ token = '', key }: Record<string, string>) {
    const session = {
      token,
      verifierKey: key ?? (await describeLedger({ url: LEDGER_URL })).verifierKey,
      isPinned: key !== undefined,
    };
    const { parties } = await clientOf(session).overview();
    onDone({ ...session, parties });
  }
  return (
    <>
      <h1>Sign in</h1>
      <form class="stack" onSubmit={submitting((fields) => void signIn(fields).catch(setError))}>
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

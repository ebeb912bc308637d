import type { TransportOptions } from '#client';
import { isFresh, type Credentials } from '#sign-in-credentials';
import { Refusal } from '#hacp';
import { wrongCall } from '../output.js';
import { addressOf, SignInFile } from './saved-sign-in.js';

/**
 * The token that was given, or else that of the sign-in to this ledger, which is refreshed as needed. `approvalsUrl` is
 * for a call to the approvals service, which gets a sign-in's token only if `login` named it.
 */
export async function tokenOptions(
  { url, token }: { url: string; token?: string },
  approvalsUrl?: string,
): Promise<Pick<TransportOptions, 'token' | 'getToken'>> {
  if (token?.includes('WRAPPED SECRET'))
    throw wrongCall('the token is wrapped with Vault: hacp-ledger secrets admin-token prints it in clear');
  if (token) return { token };
  // An empty token is a script's unset variable. The script must not go on as whoever has signed in.
  if (token !== undefined)
    throw wrongCall('the token in --token or LEDGER_TOKEN is empty: give a token, or leave both out');
  const file = new SignInFile(url);
  const saved = await file.read();
  if (!saved)
    throw wrongCall(
      `give a token, with --token or LEDGER_TOKEN, or sign in to ${file.url} with hacp-ledger login`,
    );
  if (approvalsUrl !== undefined && addressOf(approvalsUrl) !== saved.approvalsUrl)
    throw wrongCall(
      `the sign-in to ${file.url} is not sent to ${approvalsUrl}. If that is its approvals service, name it with hacp-ledger login --approvals`,
    );
  let { credentials } = saved;
  let refreshing: Promise<Credentials> | undefined;
  async function getToken(): Promise<string> {
    if (!isFresh(credentials))
      credentials = await (refreshing ??= refresh(file).finally(() => (refreshing = undefined)));
    return credentials.accessToken;
  }
  return { getToken };
}

/** The file is read again, since another command may have refreshed it, or signed out. */
function refresh(file: SignInFile): Promise<Credentials> {
  return file.locked(async () => {
    const saved = await file.read();
    if (!saved) throw new Refusal('UNAUTHENTICATED', `you have signed out of ${file.url}`);
    if (isFresh(saved.credentials)) return saved.credentials;
    const { Provider } = await import('#sign-in');
    const credentials = await new Provider(saved.provider)
      .refresh(saved.credentials)
      .catch((error: Refusal) => {
        throw error.code === 'UNAUTHENTICATED'
          ? new Refusal(error.code, `${error.message}. Run hacp-ledger login`)
          : error;
      });
    await file.write({ ...saved, credentials });
    return credentials;
  });
}

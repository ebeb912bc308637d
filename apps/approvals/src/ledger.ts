import { Unavailable, type Me, type Role } from '#api';
import { describeLedger, LedgerClient, LedgerError } from '#client';
import { Problems } from '#service';
import { badSetting, type Settings } from './settings.js';

/** Injects the `Me` of the service's own token. */
export const OWN_TOKEN = Symbol('OwnToken');

const NEEDED_ROLES: Role[] = ['writer', 'reader', 'status', 'registrar'];

/** Connects to the ledger, and refuses a token with which the service could not do its work. */
export async function connectToLedger({
  url,
  token,
  key,
}: Settings): Promise<{ ledger: LedgerClient; me: Me }> {
  const verifierKey = key ?? (await describeLedger({ url })).verifierKey;
  // Callers and background jobs try again themselves, and a shutdown waits for a call that is under way.
  const ledger = new LedgerClient({ url, token, verifierKey, retries: 0, timeoutMs: 10_000 });
  const me = await ledger.me().catch((error: unknown) => {
    if (!(error instanceof LedgerError)) throw error;
    if (error.status === 404) throw badSetting('url', 'no ledger is there, or one too old for approvals');
    throw error.status === 401 ? badSetting('token', 'the ledger does not accept this token') : error;
  });
  const missing = me.roles.includes('admin') ? [] : NEEDED_ROLES.filter((role) => !me.roles.includes(role));
  if (missing.length > 0)
    throw badSetting(
      'token',
      `the token needs the roles ${NEEDED_ROLES.join(', ')}, and lacks ${missing.join(', ')}`,
    );
  // A wrong key is found now, and not when a person first approves something.
  await ledger.checkpoint();
  return { ledger, me };
}

/** A ledger that is down, or that refuses the service's own token, is no fault of the caller's: that is a 503. */
export class ApprovalsProblems extends Problems {
  override log(error: unknown): ReturnType<Problems['log']> {
    if (!(error instanceof LedgerError && (error.isTransient || error.status === 401)))
      return super.log(error);
    // The client's own message names the ledger's address, which callers need not know.
    const cause = error.status === 401 ? "the ledger refuses the service's own token" : error.code;
    const why = cause === 'LEDGER_UNREACHABLE' ? '' : ` (${cause})`;
    return super.log(
      new Unavailable('LEDGER_UNREACHABLE', `the approvals service cannot use its ledger just now${why}`),
    );
  }
}

/** Whether the ledger has looked at what was sent, and turned it away. Trouble with the token or the URL is not that. */
export const isRefusedByLedger = (error: unknown): error is LedgerError =>
  error instanceof LedgerError &&
  !error.isTransient &&
  ![401, 403, 404].includes(error.status) &&
  error.code !== 'UNEXPECTED_ANSWER';

import type { Logger } from 'pino';
import type { Role } from '#api';
import { describeLedger, LedgerClient, LedgerError } from '#client';
import { isOutage } from '#hacp';
import type { Identity } from '#identity';
import type { Config } from '../config/load-config.js';
import { badSetting, type Settings } from '../settings.js';

const LEDGER_TIMEOUT_MS = 5000;

const rolesNeeded = (revocation: Config['revocation']): Role[] =>
  revocation === 'mirror' ? ['reader', 'status', 'writer', 'feed'] : ['reader', 'status', 'writer'];

/** Refuses a token or key that cannot work. With the ledger's key given, it starts while the ledger is down. */
export async function connectToLedger({ url, token, key }: Settings, config: Config, logger: Logger) {
  const verifierKey = key ?? (await keyOfLedgerAt(url));
  const ledger = new LedgerClient({ url, token, verifierKey, retries: 1, timeoutMs: LEDGER_TIMEOUT_MS });
  try {
    const { roles, parties } = await ledger.me();
    const needed = rolesNeeded(config.revocation);
    const missing = roles.includes('admin') ? [] : needed.filter((role) => !roles.includes(role));
    if (missing.length > 0)
      throw badSetting(
        'token',
        `the token needs the roles ${needed.join(', ')}, and lacks ${missing.join(', ')}`,
      );
    await ledger.checkpoint();
    return { ledger, verifierKey, isUp: true, parties };
  } catch (error) {
    if (error instanceof LedgerError && error.status === 401)
      throw badSetting('token', 'the ledger does not accept this token');
    if (error instanceof LedgerError && error.status === 404)
      throw badSetting('url', 'no ledger is there, or one too old for the gateway');
    if (!isOutage(error)) throw error;
    logger.warn({ error }, 'starting without the ledger');
    return { ledger, verifierKey, isUp: false };
  }
}

/**
 * These are warnings, since the key can be registered while the gateway runs, a new config trusts nobody on purpose, and an
 * organization's token reads its people's Mandates.
 */
export async function warnOfSetUp(
  { ledger, parties }: { ledger: LedgerClient; parties?: readonly string[] },
  own: Identity,
  { audience, trust }: Config,
  logger: Logger,
): Promise<void> {
  if (trust.principals.length === 0) logger.warn('trust.principals is empty, so every action is denied');
  if (parties && !parties.includes(own.controller) && !parties.includes(audience))
    logger.warn(
      `the token is another party's, so a Mandate that it cannot read is denied as OBJECT_NOT_FOUND: create one with --party ${own.controller}`,
    );
  try {
    const { audiences, publicKeyJwk } = await ledger.key(own.verificationMethod);
    if (publicKeyJwk.x !== own.publicKeyJwk.x)
      logger.warn(`another key is registered as ${own.verificationMethod}, so nothing can run`);
    else if (!audiences?.includes(audience))
      logger.warn(
        `the key is not registered with the audience ${audience}, so no action under a total can run`,
      );
  } catch (error) {
    if (error instanceof LedgerError && error.status === 404)
      logger.warn(
        `the key is not registered, so nothing can run: hacp-ledger keys add FILE.pub.json --audience ${audience}`,
      );
  }
}

async function keyOfLedgerAt(url: string): Promise<string> {
  try {
    return (await describeLedger({ url, timeoutMs: LEDGER_TIMEOUT_MS })).verifierKey;
  } catch (error) {
    if (!isOutage(error)) throw error;
    throw badSetting('key', `give it, to start while the ledger is down (${(error as Error).message})`);
  }
}

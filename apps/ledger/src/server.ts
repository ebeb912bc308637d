import 'reflect-metadata';
import { hostname } from 'node:os';
import { createLogger, HttpServer, Problems } from '#service';
import { Stores } from '#storage';
import { AppModule } from './app.module.js';
import { badSetting, serves, type Config } from './config/config.js';
import { loadAdminToken, openSecrets } from './config/secrets.js';
import { openCore, type Core, type OpenOptions } from './core/index.js';

export interface RunningLedger {
  url: string;
  /** The key that signed when the ledger started. */
  verifierKey: string;
  /** The new key, if a rotation was open then. */
  nextVerifierKey?: string;
  /** Finishes the requests under way, then closes everything. */
  close(): Promise<void>;
}

export interface StartOptions extends OpenOptions {
  /** Stores of your own, in place of those that the settings name. The ledger closes them. */
  stores?: Stores;
}

/**
 * Starts the service.
 *
 * @example
 * const ledger = await startLedger(loadConfig(process.env));
 * await ledger.close();
 */
export async function startLedger(config: Config, options: StartOptions = {}): Promise<RunningLedger> {
  const logger = createLogger(config.logLevel);
  const problems = new Problems(logger);
  const server = new HttpServer(config, { logger, problems, badSetting });
  const stores = options.stores ?? (await Stores.open(config));
  let core: Core | undefined;

  const close = async (): Promise<void> => {
    await server.close();
    await core?.stop();
    await stores.close();
  };

  try {
    const projects = serves(config, 'ingest') || serves(config, 'audit');
    const cipher = await openSecrets(stores.state, config);
    const adminToken = await loadAdminToken(config);
    core = await openCore(stores, config, { ...options, logger, projects });
    const url = await server.listen(
      AppModule.around({ config, logger, state: stores.state, core, cipher, adminToken }, problems),
    );
    await core.enrol(`${url} (process ${process.pid} on ${hostname()})`);
    const { key, next } = core.ledger.keys;
    const keys = { verifierKey: key.text, nextVerifierKey: next?.text };
    logger.info(
      { url, ...keys, size: (await core.ledger.readSigned(0)).size, roles: config.roles },
      'listening',
    );
    return { url, ...keys, close: () => close().then(() => logger.info('stopped')) };
  } catch (error) {
    await close();
    throw error;
  }
}

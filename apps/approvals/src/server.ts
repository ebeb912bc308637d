import 'reflect-metadata';
import { APPROVALS_SERVER } from '#approvals';
import type { Extractor } from '#extract';
import { Addresses, Collectors, createLogger, HttpServer, serveMetrics } from '#service';
import { rotationTable } from '#sql';
import { AppModule } from './app.module.js';
import { loadExtractor } from './extractor.js';
import { Jobs } from './jobs.js';
import { ApprovalsProblems, connectToLedger } from './ledger.js';
import { badSetting, loadSettings, type GivenSettings } from './settings.js';
import { openStore } from './store/database.js';

/** The command's flags, in camel case. `url` is the ledger's. */
export interface ApprovalsOptions extends Omit<GivenSettings, 'extractor'> {
  /** An extractor, or the path of a module that exports one. */
  extractor?: Extractor | string;
  /** Variables for the settings that are not given here. None are read unless this is given. */
  env?: NodeJS.ProcessEnv;
}

export interface RunningApprovals {
  /** Where it listens. */
  url: string;
  /** What its links start with. */
  publicUrl: string;
  /** Answers those who wait, finishes the requests under way, then closes everything. */
  close(): Promise<void>;
}

/**
 * Starts the approvals service.
 *
 * @example
 * const approvals = await startApprovals({ url: ledger.url, token, data: 'approvals-data', port: 0 });
 * await approvals.close();
 */
export async function startApprovals(options: ApprovalsOptions): Promise<RunningApprovals> {
  const { env = {}, extractor: given, ...flags } = options;
  const settings = loadSettings(env, { ...flags, extractor: typeof given === 'string' ? given : undefined });
  const logger = createLogger(settings.logLevel);
  const problems = new ApprovalsProblems(logger, APPROVALS_SERVER.name);
  const server = new HttpServer(settings, { logger, problems, badSetting });
  const extractor = typeof given === 'object' ? given : await loadExtractor(settings);
  const { ledger, me } = await connectToLedger(settings);
  const db = await openStore(settings);
  ledger.trust.follower.rememberIn(rotationTable(db));
  const [addresses, jobs] = [new Addresses(), new Jobs(logger)];
  const collectors = new Collectors('hacp_approvals_');
  let closeMetrics: (() => void) | undefined;

  const close = async (): Promise<void> => {
    closeMetrics?.();
    await Promise.all([server.close(), jobs.stop()]);
    await db.destroy();
  };

  try {
    // Only the store can tell that the key which the ledger has just shown has ended.
    await ledger.checkpoint();
    const opened = { settings, addresses, logger, ledger, me, db, jobs, extractor, collectors };
    const url = await server.listen(AppModule.around(opened, problems));
    addresses.resolve(url, settings.publicUrl);
    closeMetrics = await serveMetrics(collectors, settings, badSetting);
    jobs.start();
    const { publicUrl } = addresses;
    logger.info({ url, publicUrl }, 'listening');
    let closed: Promise<void> | undefined;
    return { url, publicUrl, close: () => (closed ??= close().then(() => logger.info('stopped'))) };
  } catch (error) {
    await close();
    throw error;
  }
}

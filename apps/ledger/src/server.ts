import 'reflect-metadata';
import type { AddressInfo } from 'node:net';
import { isIPv6 } from 'node:net';
import { NestFactory } from '@nestjs/core';
import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import { Stores } from '#storage';
import { AppModule } from './app.module.js';
import { badSetting, type Config } from './config/config.js';
import { createLogger } from './config/logger.js';
import { createAdapter } from './http/adapter.js';
import { Problems } from './http/problem.js';
import { openLog, type OpenOptions } from './log/open-log.js';
import { Sequencer } from './log/sequencer.js';

const SHUTDOWN_GRACE_MS = 10_000;

export interface RunningLedger {
  url: string;
  verifierKey: string;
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
  const logger = createLogger(config);
  const problems = new Problems(logger);
  const adapter = createAdapter(config, logger, problems);
  const stores = options.stores ?? (await Stores.open(config));
  let app: NestFastifyApplication | undefined;
  let sequencer: Sequencer | undefined;

  const close = async (): Promise<void> => {
    const server = adapter.getHttpServer();
    const sweep = setInterval(() => server.closeIdleConnections(), 50);
    const cutOff = setTimeout(() => server.closeAllConnections(), SHUTDOWN_GRACE_MS);
    await app?.close();
    clearInterval(sweep);
    clearTimeout(cutOff);
    await sequencer?.stop();
    await stores.close();
  };

  try {
    const log = await openLog(stores, config, options);
    sequencer = new Sequencer(log, stores.events, logger);
    const module = AppModule.around({ config, logger, stores, log, sequencer }, problems);
    app = await NestFactory.create<NestFastifyApplication>(module, adapter, {
      logger: false,
      bodyParser: false,
      abortOnError: false,
    });
    await app.init();
    const url = await listen(app, config);
    const { verifierKey } = log.identity.record;
    logger.info({ url, verifierKey, size: (await log.latest()).size }, 'listening');
    return { url, verifierKey, close: () => close().then(() => logger.info('stopped')) };
  } catch (error) {
    await close();
    throw error;
  }
}

async function listen(app: NestFastifyApplication, { host, port, tlsCert }: Config): Promise<string> {
  await app.listen({ host, port, backlog: 4096 }).catch(({ code, message }: NodeJS.ErrnoException) => {
    throw code === 'EADDRINUSE' || code === 'EACCES'
      ? badSetting('port', `cannot listen on ${port} (${code})`)
      : badSetting('host', `cannot listen on ${host} (${code ?? message})`);
  });
  const bound = app.getHttpServer().address() as AddressInfo;
  return `${tlsCert ? 'https' : 'http'}://${isIPv6(host) ? `[${host}]` : host}:${bound.port}`;
}

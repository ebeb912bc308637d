import 'reflect-metadata';
import { isIPv6, type AddressInfo } from 'node:net';
import { createSecureContext } from 'node:tls';
import { NestFactory } from '@nestjs/core';
import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import { createAdapter, createLogger, Problems, type TlsFiles } from '#service';
import { Stores } from '#storage';
import { AppModule } from './app.module.js';
import { badSetting, serves, type Config } from './config/config.js';
import { openCore, type Core, type OpenOptions } from './core/index.js';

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
  const logger = createLogger(config.logLevel);
  const problems = new Problems(logger);
  const adapter = createAdapter(tlsOf(config), logger, problems);
  const stores = options.stores ?? (await Stores.open(config));
  let app: NestFastifyApplication | undefined;
  let core: Core | undefined;

  const close = async (): Promise<void> => {
    const server = adapter.getHttpServer();
    const sweep = setInterval(() => server.closeIdleConnections(), 50);
    const cutOff = setTimeout(() => server.closeAllConnections(), SHUTDOWN_GRACE_MS);
    await app?.close();
    clearInterval(sweep);
    clearTimeout(cutOff);
    await core?.stop();
    await stores.close();
  };

  try {
    const projects = serves(config, 'ingest') || serves(config, 'audit');
    core = await openCore(stores, config, { ...options, logger, projects });
    const module = AppModule.around({ config, logger, state: stores.state, core }, problems);
    app = await NestFactory.create<NestFastifyApplication>(module, adapter, {
      logger: false,
      bodyParser: false,
      abortOnError: false,
    });
    await app.init();
    const url = await listen(app, config);
    const { verifierKey } = core.ledger.record;
    logger.info(
      { url, verifierKey, size: (await core.ledger.readSigned(0)).size, roles: config.roles },
      'listening',
    );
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

function tlsOf({ tlsCert: cert, tlsKey: key }: Config): TlsFiles | undefined {
  if (!cert) return undefined;
  try {
    createSecureContext({ cert, key });
    return { cert, key };
  } catch (error) {
    throw badSetting('tlsCert', `not a PEM certificate that matches the key (${(error as Error).message})`);
  }
}
